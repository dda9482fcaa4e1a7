"""The compiled parts. Only this package imports numba, and only when an env is made."""

try:
    import moocore  # noqa: F401
    import numba
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'MOEA/D needs {error.name}: run `pip install ".[moead]"` in the checkout', name="moead"
    ) from None

compiled = numba.njit(cache=True, error_model="numpy")
inlined = numba.njit(cache=True, error_model="numpy", forceinline=True)
"""For what an inner loop calls. A call would count references to each array that it passes."""
