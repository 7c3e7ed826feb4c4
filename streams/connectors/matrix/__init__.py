"""Matrix, through its client-server API. Encrypted rooms are not supported."""
