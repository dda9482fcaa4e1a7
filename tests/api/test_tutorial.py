import re
import shlex
import shutil
from pathlib import Path

from helpers import TINY_FLAGS, candid

ROOT = Path(__file__).parents[2]
SHORT = ["--steps", 60, "--set", "eval_every=60", "--set", "eval_episodes=2", *TINY_FLAGS]
SMALL = {
    "importance": ["--samples", 10],
    "train": [*SHORT, "--seeds", 2],
    "tune": SHORT,
    "report": [],
}
OPTIONS = {"my_ga:MyGA": ["--option", "size=10"], "my_de:MyDE": ["--option", "generations=2"]}


def test_the_tutorial_runs_at_a_small_size(tmp_path, monkeypatch, in_process, capsys):
    for name in ("my_ga.toml", "my_ga_space.yaml"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    commands = [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("candid ")]
    assert len(commands) == 7
    for command in commands:
        candid(
            *command, *SMALL[command[0]], *(o for word in command for o in OPTIONS.get(word, ()))
        )
    assert "my\\_ga:MyGA" in (tmp_path / "ga/report/summary.md").read_text(encoding="utf-8")
    assert "mean best cost" in (tmp_path / "de/report/summary.md").read_text(encoding="utf-8")
    assert (tmp_path / "ga/importance.png").exists()
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert int(capsys.readouterr().out) > 1
