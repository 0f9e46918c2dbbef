"""How well filters do: the backtest, the sweep and the paper's claims."""
