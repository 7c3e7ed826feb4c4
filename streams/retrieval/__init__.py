"""What a reply can draw on: the archive and the group's documents, with their readers and their search."""
