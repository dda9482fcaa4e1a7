import importlib.util

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["test_*.py"]


@pytest.fixture
def in_process(monkeypatch):
    """Spares a command the seconds that a worker takes to start."""
    from baselines.cli import jobs
    from baselines.study.executors import InProcess

    monkeypatch.setattr(jobs, "make_executor", lambda *_: InProcess())
