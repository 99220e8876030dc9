"""The types that flow between stages."""
