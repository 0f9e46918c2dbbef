"""A verdict for a terminal, a pull request or a browser."""
