"""Flights and findings on disk."""
