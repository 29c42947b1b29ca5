"""Generate text that meets stated norms, with weighted finite-state machines.

author = fst_gen.compile_author("twain.txt")
reviewer = fst_gen.compile_reviewer("lamb.txt")
print(fst_gen.compose(author, reviewer).sample(20, seed=1))
"""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi are imported on first use, so that --help does not wait for numpy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
