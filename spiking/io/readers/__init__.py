"""Turns file contents into spikes and sampled signals."""
