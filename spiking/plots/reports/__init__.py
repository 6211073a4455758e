"""The report of each workflow."""
