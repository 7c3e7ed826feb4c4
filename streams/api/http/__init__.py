"""The HTTP API, for bots in any language. It reaches the fold through the log alone, so it serves both drivers."""
