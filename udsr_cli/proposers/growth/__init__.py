"""Growth: a local search that edits one formula where its residuals say that an edit will pay."""
