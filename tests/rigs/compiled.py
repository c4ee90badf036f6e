"""A pytest plugin that keeps compiled modules in the tools folder. pyproject.toml loads it before all else.

Compiling the tests and Baton takes several seconds, and the checkout must stay free of __pycache__.
"""

import sys

from rigs.tools import BYTECODE

sys.pycache_prefix = str(BYTECODE)
sys.dont_write_bytecode = False
