"""What follows from a labelling: its scores, its merge tree, and labels for edges and new nodes."""
