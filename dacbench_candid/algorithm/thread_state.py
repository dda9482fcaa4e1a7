"""Keeps what an algorithm sets for its thread from reaching whoever steps it, and the reverse."""

from __future__ import annotations

import contextvars
import sys
from collections.abc import Callable
from typing import Any


class ThreadState:
    """Context variables, such as numpy's `errstate`, and torch's modes."""

    def __init__(self) -> None:
        self._context = contextvars.copy_context()
        self._torch_modes = (True, False)

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        torch: Any = sys.modules.get("torch")
        if torch is None:
            try:
                return self._context.run(function, *arguments)
            finally:
                if sys.modules.get("torch"):  # The algorithm has only now imported it.
                    self._torch_modes = _swap_modes(sys.modules["torch"], self._torch_modes)
        outer = _swap_modes(torch, self._torch_modes)
        try:
            return self._context.run(function, *arguments)
        finally:
            self._torch_modes = _swap_modes(torch, outer)


def _swap_modes(torch: Any, wanted: tuple[bool, bool]) -> tuple[bool, bool]:
    """Sets whether there are gradients and autocasts, and gives what held before."""
    before = torch.is_grad_enabled(), torch.is_autocast_enabled("cpu")
    if before != wanted:
        torch.set_grad_enabled(wanted[0])
        torch.set_autocast_enabled("cpu", wanted[1])
    return before


def refuse_inference_mode() -> None:
    """Unlike `no_grad`, it cannot be left from outside its block."""
    torch: Any = sys.modules.get("torch")
    if torch and torch.is_inference_mode_enabled():
        raise ValueError(
            "the algorithm takes a step inside torch.inference_mode(), which would reach the "
            "learner; use torch.no_grad() there"
        )
