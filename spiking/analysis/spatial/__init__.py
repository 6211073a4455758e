"""Paths, rate maps, grids and orientation maps."""
