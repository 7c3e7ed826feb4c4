"""Puts Reticent in front of the message handlers of an aiogram bot."""

from reticent.aiogram.middleware import ReticentMiddleware

__all__ = ["ReticentMiddleware"]
