"""Results as text and as HTML pages.

`run_page/` is the page of one run, `comparison/` that of benchmarks and sweeps, and `pretraining/`
that of trainings. `summary.py` is the text that the terminal shows.
"""
