"""The networks in torch, to be trained or run on a GPU. By default, searches run NumPy twins."""
