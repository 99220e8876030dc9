"""Scans of recorded files, and reports."""
