"""The ground station in the browser."""
