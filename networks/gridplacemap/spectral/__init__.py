"""The Spectral Spacing model, in its published rate form and in a spiking form of our own."""
