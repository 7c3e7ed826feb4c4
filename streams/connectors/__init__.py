"""One module for each chat platform."""
