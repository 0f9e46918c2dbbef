"""Plans: making one, its file, and the interval that it gives a verdict."""
