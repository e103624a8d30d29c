"""This package holds the networks, as LightningModules. A new one subclasses `Network`.

`__init__.pyi` lists the public names. Each is imported when it is first used.
"""

import lazy_loader

from xmtc.deep import adapter  # noqa: F401  # Importing it registers the networks' adapter.

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
