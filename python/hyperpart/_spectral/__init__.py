"""W, eigensolvers and k-means."""
