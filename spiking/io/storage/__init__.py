"""Output directories, and which of their files a command may replace."""
