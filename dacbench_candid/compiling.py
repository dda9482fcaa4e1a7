"""numba's decorators, as our kernels use them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

try:
    import numba
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'the compiled optimisers need numba: run `pip install ".[optimisers]"` in the checkout',
        name="optimisers",
    ) from None


def _decorator(**options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        try:
            return numba.njit(cache=True, error_model="numpy", **options)(function)
        except RuntimeError:  # No folder for a cache can be written, as in many containers.
            return numba.njit(error_model="numpy", **options)(function)

    return decorate


compiled = _decorator()
inlined = _decorator(forceinline=True)
"""Compiles what an inner loop calls. A real call would count references to each array."""
