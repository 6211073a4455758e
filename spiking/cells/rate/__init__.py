"""The rate form that is derived from isolated cells."""
