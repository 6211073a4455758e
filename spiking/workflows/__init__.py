"""One module for each operation. The command line and Python both call these."""
