"""Parses delimited text into columns."""
