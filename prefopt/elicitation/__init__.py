"""Which comparisons to ask for, and what their answers say about a Markov reward.

The public names are those in ``__init__.pyi``. Each loads on first use.

Dense algebra here goes through NumPy alone. SciPy ships a second BLAS, and a loop that alternates between the two sets
their thread pools against each other, which made a run twenty times slower.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
