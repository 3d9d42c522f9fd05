"""A second search, for a shorter formula than a long exact answer."""
