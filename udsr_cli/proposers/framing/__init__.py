"""The search under a template, groups or a link. Runs store its name as `framing`."""
