"""Running `candid`, in this process or in one that can be killed."""

import subprocess
import sys
import time

from typer.testing import CliRunner

from baselines.cli import app

TINY = {"learning_starts": 50, "batch_size": 8, "width": 12, "replay_size": 120}
TINY_FLAGS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]
# As `collect_garbage_rarely`, for a fresh interpreter that must import nothing of ours first.
QUICK_START = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)"


def candid(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def spawn(*arguments, **options):
    command = [sys.executable, "-m", "baselines.cli", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def python(code, *flags, **options):
    code = f"{QUICK_START}\n{code}"
    done = subprocess.run(
        [sys.executable, *flags, "-c", code], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_running(pid):
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def untimed(curve):
    return [{key: value for key, value in row.items() if key != "cpu_seconds"} for row in curve]


def stored_outcomes(folder):
    """Every finished run's curve and weights, by its folder."""
    from baselines import load
    from baselines.runs.store import Store

    return {
        (setting.path.name, run.seed): (
            untimed(run.result()["curve"]),
            [layer.tobytes() for layer in load(run.path).layers],
        )
        for setting in Store(folder)
        for run in setting.runs()
        if run.result()
    }
