"""Fuzzy clustering of thermal frames into a mask."""

from edgeseg.clustering.segmenter import METHODS, Segmenter, segment

__all__ = ["METHODS", "Segmenter", "segment"]
