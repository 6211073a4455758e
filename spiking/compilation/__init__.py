"""Compiles C++ and caches the binaries."""
