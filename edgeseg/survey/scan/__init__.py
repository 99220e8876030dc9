"""Every frame of recorded files, at full effort."""

from edgeseg.survey.scan.executors import open_executor
from edgeseg.survey.scan.scan import Scan

__all__ = ["Scan", "open_executor"]
