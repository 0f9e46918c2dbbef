"""The maintainer's tool: which tasks to run for a change, and whether it ships."""
