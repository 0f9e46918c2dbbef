"""Choose the few tasks that stand for production, and judge an AutoML change on them.

`__init__.pyi` lists the public API; the sub-packages may change. Each name is imported on first
use, since every command and worker process imports this package and most need none of them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
