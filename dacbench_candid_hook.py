"""Register the CANDID benchmarks as soon as `dacbench` has been imported.

Python loads this module at start-up, so it must stay tiny and import only `sys`.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class _Loader:
    """Runs DACBench's own loader, then our registration."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        import importlib.util
        import warnings

        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        find_spec = importlib.util.find_spec

        def find_usable_spec(name: str, package: "str | None" = None) -> "ModuleSpec | None":
            asker = sys._getframe(1).f_globals.get("__name__")
            if asker in ("dacbench.envs", "dacbench.benchmarks"):
                # DACBench looks for torch, and then imports torchvision.
                if name == "torch" and find_spec("torchvision") is None:
                    return None
                # Its DACBO env needs more than SMAC3, and takes seconds. We load it on first use.
                if name == "smac":
                    return None
            return find_spec(name, package)

        importlib.util.find_spec = find_usable_spec
        try:
            with warnings.catch_warnings():
                if find_spec("smac"):
                    warnings.filterwarnings("ignore", "DACBO Env dependency")
                self._loader.exec_module(module)
        finally:
            importlib.util.find_spec = find_spec
        try:
            import dacbench_candid  # noqa: F401
        except Exception as error:
            warnings.warn(f"dacbench-candid could not register: {error!r}", stacklevel=2)


class _Finder:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name != "dacbench":
            return None
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


def install() -> None:
    """Watch for the import of `dacbench`. Calling it again changes nothing."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
