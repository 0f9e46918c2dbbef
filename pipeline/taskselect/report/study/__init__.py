"""A study's report.

`page` writes it, `text` sums a sweep up for a terminal, and `multirun` gathers several sweeps.
`figures` lists the figures of `losses`, `gains`, `estimates` and `descriptive`, which share
`drawing` and `labels`. Nothing is imported here, so that `text` does not wait for matplotlib.
"""
