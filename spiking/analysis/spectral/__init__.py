"""Spectra, rhythms, phase and coherence."""
