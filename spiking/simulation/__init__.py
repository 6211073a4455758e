"""Runs a network description, or a Brian2 network, as a compiled program."""
