"""Reading, writing and storage of files."""
