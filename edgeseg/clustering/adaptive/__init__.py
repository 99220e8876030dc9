"""The default method: two fuzzy classes whose centres are smooth surfaces. See docs/adaptive.md."""

from edgeseg.clustering.adaptive.method import Adaptive

__all__ = ["Adaptive"]
