"""Reading data files into a `Table` or a time `Series`."""
