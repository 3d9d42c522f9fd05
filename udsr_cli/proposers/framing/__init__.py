"""Groups, outcomes and templates: plain problems out, and their formulas back into the frame."""
