"""The networks in torch, to be trained. Searches run their NumPy twins in `networks/`."""
