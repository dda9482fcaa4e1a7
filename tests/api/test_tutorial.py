import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from helpers import TINY_FLAGS, candid

ROOT = Path(__file__).parents[2]
SHORT = ["--steps", 60, "--set", "eval_every=60", "--set", "eval_episodes=2", *TINY_FLAGS]
SEARCH = ["--episodes", 32, "--set", "eval_episodes=1", "--set", "eval_every=32", "--seeds", 1]
SMALL = {
    "importance": ["--samples", 10],
    "train": [*SHORT, "--seeds", 2],
    "tune": SHORT,
    "explain": ["--episodes", 2],
}
OPTIONS = {
    "my_ga:MyGA": ["--option", "size=10"],
    "my_de:MyDE": ["--option", "generations=2"],
    "my_es:MyES": ["--option", "generations=2"],
}


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def lines(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


def run_small(line):
    command = shlex.split(line, comments=True)[1:]
    flags = SEARCH if "--episodes" in command else SMALL.get(command[0], [])
    return candid(*command, *flags, *(each for word in command for each in OPTIONS.get(word, ())))


def test_the_road_from_c_source_to_a_controlled_binary(tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/tsp", tmp_path / "tsp"))
    script = Path("make_instances.py")
    script.write_text(script.read_text().replace(", 50,", ", 2,"))
    for line in lines("docs/programs.md"):
        if line.startswith("candid "):
            output = run_small(line.replace("--command", "--workers 1 --command"))
        else:
            line = line.replace("python", shlex.quote(sys.executable))
            output = subprocess.check_output(line, shell=True, text=True)
    assert 12_000 < int(output.removeprefix("length ")) < 60_000


def test_the_readme_s_commands_and_code_run(tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(tmp_path)
    Path("p.pcs").write_text("level {1, 2} [1]")
    Path("train.txt").write_text("a\nb\n")
    commands = [line for line in lines("README.md") if line.startswith("candid ")]
    assert len(commands) == 3
    for line in commands:
        run_small(
            line.replace("'solver ", '\'sh -c "echo 1" ').replace("--seconds 36000", "--runs 4")
        )
    for block in blocks("README.md", "python"):
        exec(block, {})


def test_the_tutorial_runs_at_a_small_size(tmp_path, monkeypatch, in_process, capsys):
    for name in ("my_ga.toml", "my_ga_space.yaml"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    for line in lines("docs/tutorial.md"):
        run_small(line)
    assert "my\\_ga:MyGA" in (tmp_path / "ga/report/summary.md").read_text(encoding="utf-8")
    assert "mean best cost" in (tmp_path / "de/report/summary.md").read_text(encoding="utf-8")
    assert (tmp_path / "ga/importance.png").exists()
    for block in blocks("docs/tutorial.md", "python"):
        exec(block, {})
    printed = capsys.readouterr().out
    assert printed.startswith("change = ") and int(printed.split()[-1]) > 1
