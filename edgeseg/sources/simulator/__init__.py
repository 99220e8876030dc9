"""A seeded flight along a power line, which knows its own truth."""

from edgeseg.sources.simulator.simulator import Fault, Sighting, Simulator, open_simulator

__all__ = ["Fault", "Sighting", "Simulator", "open_simulator"]
