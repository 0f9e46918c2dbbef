max_error_increase: 0.01  # a change with up to 1% more error passes as no worse
max_time_ratio: 1.2       # but not if it takes over 1.2 times as long
