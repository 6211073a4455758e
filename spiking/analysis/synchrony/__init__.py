"""Synchrony of spike trains."""
