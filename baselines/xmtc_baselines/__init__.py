"""This package holds CPU methods for extreme multi-label ranking, on SciPy's sparse matrices.

`__init__.pyi` lists the public names. Each is imported when it is first used. The modules
behind them are internal.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
