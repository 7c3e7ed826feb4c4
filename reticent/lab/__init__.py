"""The replay lab: what a replay shows to a person, and the tools that tune a bot on its own logs."""
