"""Hot spots found, followed and graded."""

from edgeseg.findings.inspector import Inspector

__all__ = ["Inspector"]
