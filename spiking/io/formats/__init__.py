"""Readers of known formats, each recognised by its signature. docs/formats.md lists them."""
