"""A backtest's table, advice and figure."""
