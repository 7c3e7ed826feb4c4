"""Fits the meaning model, and adapts it to an owner's labelled examples."""
