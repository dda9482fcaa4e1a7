import shutil
import sys

import pytest


@pytest.fixture
def stored_release(data, tmp_path, monkeypatch):
    """Return a function that enters a copy of a release's folder, with its benchmark `aim`."""

    def enter(name):
        root = shutil.copytree(data / name, tmp_path / "release")
        monkeypatch.chdir(root)
        monkeypatch.syspath_prepend(root)
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        return root

    yield enter
    sys.modules.pop("aim", None)
