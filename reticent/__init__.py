"""Reticent decides when an LLM bot should speak in a group chat."""
