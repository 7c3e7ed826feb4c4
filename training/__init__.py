"""Rebuilds the shipped weights from public data; see README.md."""
