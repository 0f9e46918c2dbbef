"""One thin module per command. The folders hold what starts them, and what they share."""
