"""The aircraft's pose, and the places of findings."""
