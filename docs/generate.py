"""The generated parts of the manual.

As MkDocs hooks, this makes the front page from the README, and the two references from the code.
Run as a script, it writes the tables of settings into settings.md.
"""

import importlib
import inspect
import re
from collections import defaultdict
from pathlib import Path

import typer

from baselines.cli import app, settings
from baselines.methods.registry import find_method
from baselines.methods.rules import Tuned
from baselines.settings.catalogue import ENTRIES
from baselines.settings.presets import DEFAULT_EPISODES, paper_settings

ROOT = Path(__file__).parents[1]
SETTINGS_PAGE = ROOT / "docs/settings.md"
MARK = "<!-- The rest of this page comes from the code: run `python docs/generate.py`. -->"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def settings_table(rows):
    cells = [(f"`{name}`", default, meaning) for name, default, meaning in rows]
    return table(["Setting", "Default", "Meaning"], cells)


def settings_page():
    """Return settings.md with its tables as the code gives them."""
    parts = [SETTINGS_PAGE.read_text(encoding="utf-8").partition(MARK)[0].rstrip(), MARK]
    length = f"A run has {DEFAULT_EPISODES:,} episodes, unless its method or preset says otherwise."
    parts += ["## For all methods", length, settings_table(settings.run_settings())]
    from_preset = dict.fromkeys(paper_settings("iql"), "the preset's")
    parts += ["## For the Q-learners", settings_table(settings.hyperparameters(from_preset))]
    without = []
    for name in ENTRIES:
        if rows := settings.own_settings(find_method(name)):
            parts += [f"## For `{name}`", settings_table(rows)]
        else:
            without.append(f"`{name}`")
    parts += ["## For a tuned rule", settings_table(settings.own_settings(Tuned()))]
    parts.append(f"These methods have no settings of their own: {', '.join(without)}.")
    return "\n\n".join(parts) + "\n"


def flag_row(parameter):
    is_option = parameter.param_type_name == "option"
    names = [*parameter.opts, *parameter.secondary_opts] if is_option else [parameter.name.upper()]
    meaning, _, default = (parameter.help or "").partition("[default: ")
    if parameter.required:
        default = "required"
    elif parameter.default is not None and parameter.default is not False:
        default = str(parameter.default)
    flag = " ".join(filter(None, [" / ".join(names), parameter.metavar]))
    return f"`{flag}`", default.removesuffix("]"), meaning.strip()


def commands(command=None, name="candid"):
    """Return each command's help, with a table for each panel of flags."""
    command = command or typer.main.get_command(app)
    panels = defaultdict(list)
    for parameter in command.params:
        panels[parameter.rich_help_panel or "Common options"].append(flag_row(parameter))
    parts = [f"## {name}", command.help, command.epilog]
    parts += [table([panel, "Default", "Meaning"], rows) for panel, rows in panels.items()]
    for word, below in getattr(command, "commands", {}).items():
        parts.append(commands(below, f"{name} {word}"))
    return "\n\n".join(filter(None, parts))


def api():
    """Return every name in `__all__` of the modules that stability.md lists."""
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


def moved_into_docs(name: str) -> str:
    """Return a page of the top level, with its links as they must be inside docs/."""
    return (ROOT / name).read_text(encoding="utf-8").replace("](docs/", "](")


def on_files(files, config):
    from mkdocs.structure.files import File

    pages = {
        "index.md": moved_into_docs("README.md"),
        "CHANGELOG.md": moved_into_docs("CHANGELOG.md"),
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
    """Point links into the site, which also holds what lies beside `docs/` in a clone."""
    return markdown.replace("](../", "](")


if __name__ == "__main__":
    SETTINGS_PAGE.write_text(settings_page(), encoding="utf-8")
