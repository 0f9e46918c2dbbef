"""Text, figures and pages. Import the module that you need, as some load matplotlib.

- `plan`, `verdict`, `verdict_page`, `backtest`, `study`: what each command shows.
- `names`, `html`, `style`: users' names made safe, self-contained pages, and one look for figures.
"""

__all__ = ["backtest", "html", "names", "plan", "study", "style", "verdict", "verdict_page"]
