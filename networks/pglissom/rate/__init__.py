"""The rate forms: a reduction of the spiking cell, and LISSOM."""
