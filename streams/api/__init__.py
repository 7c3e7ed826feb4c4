"""The fold for somebody else's bot, through Python or HTTP. That bot calls its own model and sends for itself."""
