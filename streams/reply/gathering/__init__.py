"""Adds to the fold's prompt what a reply needs and deciding did not. Start at `gatherer.py`."""

from reticent.streams.reply.gathering.gatherer import Gathered, Gatherer, Picture, open_gatherer, transcript_of

__all__ = ["Gathered", "Gatherer", "Picture", "open_gatherer", "transcript_of"]
