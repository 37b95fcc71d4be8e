"""Ask: the knowledge base read into passages, searched, and turned into checked answers."""
