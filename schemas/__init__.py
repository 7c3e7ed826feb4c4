"""Versioned records, state and settings, with their codecs."""
