"""The fold for somebody else's bot, which calls its own model and sends for itself."""
