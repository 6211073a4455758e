"""PGLISSOM's experiments."""
