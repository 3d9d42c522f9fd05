"""Every short curve, tried in the place of each part of the answer that has one input."""
