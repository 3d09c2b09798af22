"""Threads, limits and argument checks."""
