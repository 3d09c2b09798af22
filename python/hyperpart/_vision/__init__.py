"""Clustering and matching points through higher-order affinities."""
