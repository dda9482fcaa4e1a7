"""Fetch DACBench's source distribution and run its tests. Other arguments go to pytest."""

import argparse
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from xml.etree import ElementTree

# Not its dacbench/ package, which would shadow the installed one.
WANTED = ("tests/", "pyproject.toml", "dacbench/additional_configs/")


def fetch(folder):
    requirements = Path(__file__).with_name("requirements.txt")
    flags = ["--quiet", "--no-deps", "--no-binary", "dacbench", "--require-hashes"]
    pip = [sys.executable, "-m", "pip", "download", *flags, "-r", requirements, "-d", folder]
    subprocess.run(pip, check=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if member.isfile() and name.startswith(WANTED):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(archive.extractfile(member).read())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--least", type=int, required=True, help="passes needed")
    arguments, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fetch(folder)
        pytest = [sys.executable, "-m", "pytest", "-q", "-m", "not slow", "--junitxml=report.xml"]
        status = subprocess.run([*pytest, "-W", "ignore", *rest, "tests"], cwd=folder).returncode
        cases = list(ElementTree.parse(folder / "report.xml").iter("testcase"))
    # A case that was skipped or failed has a child element that says so.
    passed = sum(len(case) == 0 for case in cases)
    if status or passed < arguments.least:
        sys.exit(
            f"{passed} upstream tests passed; at least {arguments.least} and no failure needed"
        )


if __name__ == "__main__":
    main()
