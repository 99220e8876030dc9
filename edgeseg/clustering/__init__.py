"""Fuzzy clustering, warm-started from frame to frame."""
