"""The default method's likelihood: fit, score and refine."""
