"""Matrix, through its client-server API. Encrypted rooms need the `matrix` extra."""
