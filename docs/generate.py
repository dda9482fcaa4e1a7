"""MkDocs hooks: the front page from the README, and the two references from the code."""

import importlib
import inspect
import re
from pathlib import Path

import typer
from mkdocs.structure.files import File

from baselines.cli import app

ROOT = Path(__file__).parents[1]


def commands(command=None, context=None, name="candid"):
    command = command or typer.main.get_command(app)
    context = typer.Context(command, context, name, terminal_width=96)
    parts = [f"## {context.command_path}", f"```text\n{command.get_help(context)}\n```"]
    below = getattr(command, "commands", {})
    return "\n\n".join([*parts, *(commands(c, context, n) for n, c in below.items())])


def api():
    """Every name in `__all__` of the modules that stability.md lists."""
    parts, shown = [], set()
    listed = (ROOT / "docs/stability.md").read_text(encoding="utf-8")
    for name in re.findall(r"`((?:baselines|dacbench_candid)[\w.]*)`", listed):
        module = importlib.import_module(name)
        parts += [f"## {name}", ", ".join(f"`{each}`" for each in module.__all__)]
        for each in module.__all__:
            value = getattr(module, each)
            if (inspect.isclass(value) or inspect.isroutine(value)) and value not in shown:
                shown.add(value)
                parts.append(f"::: {value.__module__}.{value.__qualname__}")
    return "\n\n".join(parts)


def on_files(files, config):
    pages = {
        "index.md": (ROOT / "README.md").read_text(encoding="utf-8").replace("](docs/", "]("),
        "CHANGELOG.md": (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"),
        "benchmarks/README.md": (ROOT / "benchmarks/README.md").read_text(encoding="utf-8"),
        "commands.md": f"# Commands\n\n{commands()}",
        "api.md": f"# Python API\n\n{api()}",
    }
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    examples = [*ROOT.glob("examples/*.*"), *ROOT.glob("examples/tsp/*.*")]
    for path in (ROOT / "LICENSE", ROOT / "CITATION.bib", *examples):
        name = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, **_):
    """What lies beside `docs/` in a clone lies inside the site."""
    return markdown.replace("](../", "](")
