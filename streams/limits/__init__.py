"""Reading files and responses, and serving ports, within stated limits."""
