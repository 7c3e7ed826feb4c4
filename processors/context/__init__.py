"""The context layer: which message is the task, which are background, and how the model is told."""

from reticent.processors.context.budget import Candidates, fit
from reticent.processors.context.conversation import conversation, split_target
from reticent.processors.context.prompt import build_prompt, scope_of, with_material

__all__ = ["Candidates", "build_prompt", "conversation", "fit", "scope_of", "split_target", "with_material"]
