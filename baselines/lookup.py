"""Finding the user's own classes."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any


def import_object(name: str) -> Any:
    """What `module:Name` refers to. The module may lie in the working folder."""
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(
            f"cannot load {name!r}: {error}. It must be module:Class, with the module "
            "installed or in the working folder"
        ) from None
