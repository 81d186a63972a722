"""Registers the wheel's driver with every ICD loader that this process or its children load.

`clift.pth` imports this package when Python starts. pytest would warn that it comes too late to rewrite this part of a
plugin's distribution, but for PYTEST_DONT_REWRITE.
"""

import os

from . import _bare_folder, _registration

_PACKAGES = os.path.dirname(os.path.dirname(__file__))

_bare_folder.hide(_PACKAGES)
_registration.register(_PACKAGES)
