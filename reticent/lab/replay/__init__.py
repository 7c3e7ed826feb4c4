"""A replay, shown to a person."""
