"""The reply policy: what of a model's output may be posted."""

from reticent.processors.reply.policy import CORRECTIONS, Verdict, judge

__all__ = ["CORRECTIONS", "Verdict", "judge"]
