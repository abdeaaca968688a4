"""Which comparisons to ask for, and what their answers say about a Markov reward.

The public names are those in ``__init__.pyi``. Each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
