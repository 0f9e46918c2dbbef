"""Replaying a log's past changes, to see how well each filter would have judged them."""
