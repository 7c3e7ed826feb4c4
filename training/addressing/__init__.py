"""Trains the addressing model on IRC logs whose reply links were annotated."""
