"""The page, tables and CSV that compare benchmarks, or the runs of a sweep."""
