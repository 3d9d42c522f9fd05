"""The one exception that is the user's to fix."""


class UsageError(ValueError):
    """A mistake in the command, config or input. Its message is shown alone, with exit status 2."""
