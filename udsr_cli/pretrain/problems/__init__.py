"""Training problems, generated on the fly: the controller's, and those that both networks share."""
