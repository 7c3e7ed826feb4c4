"""Settings on their way from the file into the log."""
