"""Any value in JSON's types, the same in every process, and a digest of that."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """A configuration or an instance in JSON's types, the same in every process."""
    if type(value) in (bool, int, float, str) or value is None:
        return value
    if isinstance(value, str):
        return str(getattr(value, "label", value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, int | float):
        return value
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()[:16]
