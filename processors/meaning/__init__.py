"""What a message means, read by small integer models with no LLM call."""

from reticent.processors.meaning.model import Meaning, MeaningModel

__all__ = ["Meaning", "MeaningModel"]
