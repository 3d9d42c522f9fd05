"""The run graph: what each stage reads and writes, the shared budget and the run folder."""
