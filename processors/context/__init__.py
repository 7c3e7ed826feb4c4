"""The context layer: which message is the task, which are background, and how the model is told."""

from reticent.processors.context.conversation import conversation, split_target
from reticent.processors.context.prompt import build_prompt, with_material

__all__ = ["build_prompt", "conversation", "split_target", "with_material"]
