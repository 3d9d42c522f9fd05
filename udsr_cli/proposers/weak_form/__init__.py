"""The search for differential equations."""
