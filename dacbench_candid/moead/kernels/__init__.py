"""The compiled parts. They are imported only when an env is made."""

try:
    import moocore  # noqa: F401
    import numba  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'MOEA/D needs {error.name}: run `pip install ".[moead]"` in the checkout', name="moead"
    ) from None

from dacbench_candid.compiling import compiled, inlined

__all__ = ["compiled", "inlined"]
