"""Finds the packages, and places the start-up hook in site-packages. Metadata is in setup.cfg."""

from pathlib import Path

from setuptools import find_packages, setup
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
setup(packages=[*packages, "candid_instance_sets"], cmdclass={"build_py": BuildWithHook})
