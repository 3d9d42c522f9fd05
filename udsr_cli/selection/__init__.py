"""The judge: likelihoods, models, fitting, the prior, the score, refinement and the ranking."""
