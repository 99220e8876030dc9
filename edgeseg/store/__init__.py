"""Flights and findings on disk."""

from edgeseg.store.database import DiskError, StoreError
from edgeseg.store.store import Store, default_directory

__all__ = ["DiskError", "Store", "StoreError", "default_directory"]
