"""Finding the user's own classes."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def import_object(name: str, otherwise: Callable[[str], Any] = lambda _: None) -> Any:
    """What `module:Name` refers to. The module may lie in the working folder.

    `otherwise` is asked for a name that the module lacks, once it has been imported.
    """
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = importlib.import_module(module)
        if not hasattr(found, attribute) and (other := otherwise(attribute)) is not None:
            return other
        return getattr(found, attribute)
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(
            f"cannot load {name!r}: {error}. It must be module:Class, with the module "
            "installed or in the working folder"
        ) from None
