"""What the packaged circuits share, in the same modules as each circuit."""
