"""Finds the packages, and places the start-up hook in site-packages. Metadata is in setup.cfg."""

import platform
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
KERNELS = Path("baselines/engines/compiled")
# Without a C compiler, or on another kind of processor, the engine uses numpy in their place.
instruction_sets = ["neon"] if platform.machine() in ("arm64", "aarch64") else ["avx512", "avx2"]
kernels = [
    Extension(
        f"baselines.engines.compiled._{name}",
        [str(KERNELS / "module.c")],
        depends=sorted(map(str, KERNELS.glob("*.h"))),
        define_macros=[
            ("Py_LIMITED_API", "0x030A0000"),
            (name.upper(), None),
            ("INITIALISER", f"PyInit__{name}"),
        ],
        extra_compile_args=["-O2", "-g0", "-ffp-contract=fast"],
        py_limited_api=True,
        optional=True,
    )
    for name in instruction_sets
]
setup(
    packages=[*packages, "candid_instance_sets"],
    ext_modules=kernels,
    cmdclass={"build_py": BuildWithHook},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
