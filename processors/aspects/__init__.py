"""Who thinks what about which thing: the pure parts of reading a dialogue with several agents."""
