"""Writes runs as CSV, NWB and Neo."""
