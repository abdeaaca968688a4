"""Exact answers, with evidence, from preferences with ties and incomparability.

The public names are those in ``__init__.pyi``. Each loads on first use, so importing the package loads no solver.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
