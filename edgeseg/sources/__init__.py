"""Cameras, files and the simulator, as frames."""
