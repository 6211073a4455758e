"""Populations of quadratic integrate-and-fire cells, their exact reduction, and Wilson-Cowan."""
