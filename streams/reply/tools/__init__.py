"""What a reply can do besides speak: the tools of MCP servers, and reminders. Start at `toolbox.py`."""
