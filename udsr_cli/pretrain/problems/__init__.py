"""The controller's training problems, generated on the fly (appendix D.3)."""
