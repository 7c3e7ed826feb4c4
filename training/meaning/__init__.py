"""Trains `processors/weights/meaning.npz`."""
