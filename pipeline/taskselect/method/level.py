"""Every interval is one of 90%."""

TAIL = 0.05  # the chance that it leaves out on each side
BOUNDS = (TAIL, 1 - TAIL)  # as quantiles
