"""Finds the packages, and places the start-up hook in site-packages. Metadata is in setup.cfg."""

from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_py import build_py

# PEP 829 replaces import lines in .pth files with a .start file of the same name.
HOOK_FILES = ("dacbench_candid.pth", "dacbench_candid.start")


class BuildWithHook(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel ignores build_lib and packs the install command's folder instead.
        editable_root = self.get_finalized_command("install").install_lib
        folder = Path(editable_root if self.editable_mode else self.build_lib)
        folder.mkdir(parents=True, exist_ok=True)
        for name in HOOK_FILES:
            self.copy_file(name, str(folder / name))


packages = find_packages(include=["baselines*", "dacbench_candid*"])
# Without a C compiler, or on another kind of processor, the engine uses numpy in their place.
kernels = Extension(
    "baselines.engines.compiled._kernels",
    ["baselines/engines/compiled/kernels.c"],
    depends=[f"baselines/engines/compiled/{name}.h" for name in ("matrix", "search")],
    define_macros=[("Py_LIMITED_API", "0x030A0000")],
    extra_compile_args=["-O2", "-g0"],
    py_limited_api=True,
    optional=True,
)
setup(
    packages=[*packages, "candid_instance_sets"],
    ext_modules=[kernels],
    cmdclass={"build_py": BuildWithHook},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
