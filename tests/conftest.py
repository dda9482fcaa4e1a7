import importlib.util
import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings
from matplotlib.figure import Figure

from baselines.garbage import collect_garbage_rarely

collect_garbage_rarely()
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

if not importlib.util.find_spec("torch"):
    collect_ignore = ["api", "engines", "formats", "learners", "problems", "runs", "study"]
    collect_ignore += ["manual", "methods/q", "tuning"]

# Subprocesses and workers must find the helpers and the examples too.
_ROOT = Path(__file__).parent
os.environ["PYTHONPATH"] = os.pathsep.join(
    [str(_ROOT / "support"), str(_ROOT.parent / "examples"), os.environ.get("PYTHONPATH", "")]
).rstrip(os.pathsep)


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """The key that signs runs must not be the user's."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def data():
    return _ROOT / "data"


@pytest.fixture
def in_process(monkeypatch):
    """Spares a command the seconds that a worker takes to start."""
    from baselines.executors import InProcess
    from baselines.runs.running import Resources

    monkeypatch.setattr(Resources, "executor", lambda *_: InProcess())


@pytest.fixture(autouse=True)
def figures(request, monkeypatch):
    """Those that were saved. Rendering is most of a small command's time, so few tests do it."""
    saved = []
    render = Figure.savefig

    def save(figure, file, **options):
        saved.append(figure)
        if request.node.get_closest_marker("renders"):
            render(figure, file, **options)
        else:
            render(Figure((0.1, 0.1)), file, **options)

    monkeypatch.setattr(Figure, "savefig", save)
    return saved
