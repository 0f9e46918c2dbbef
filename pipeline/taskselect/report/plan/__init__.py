"""A plan in words, and for other tools."""
