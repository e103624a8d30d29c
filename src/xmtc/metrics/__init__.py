"""This package holds ranking metrics for very many labels, as torchmetrics classes.

It also holds the base class of custom metrics, which come from outside xmtc.

`__init__.pyi` lists the public names. Each is imported when it is first used, so the modules
that need only NumPy do not load torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
