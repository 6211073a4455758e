"""Readers of tracked paths, by format. ``spiking.io.tracking`` chooses among them."""
