"""Classify and outline tumours in brain MRI, with scores that hold on new patients.

These names are the public interface. Each is imported on first use, so that plugin discovery
and `brainmri --help` stay quick.
"""

from typing import TYPE_CHECKING

import lazy_loader

# The names stand once, in the stub beside this file, where type checkers find them too.
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
