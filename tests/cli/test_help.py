import re

import pytest
import typer
from helpers import candid

from baselines.cli import app, settings
from baselines.methods.registry import find_method
from baselines.methods.rules import Tuned
from baselines.settings.catalogue import ENTRIES, benchmark_rules
from baselines.settings.descriptions import class_descriptions
from baselines.settings.presets import paper_settings


@pytest.mark.parametrize("command", ["train", "tune", "configure"])
def test_the_common_flags_come_first_and_an_example_ends_the_help(command):
    flags = typer.main.get_command(app).commands[command].params
    common = [flag.name for flag in flags if not flag.rich_help_panel]
    assert "out" in common and len(common) <= 11 and all(flag.help for flag in flags)
    *panels, end = candid(command, "--help").split("╯")
    assert len(panels) >= 4 and f"Example: candid {command} " in end


def test_the_help_names_every_method_and_benchmark():
    flags = {flag.name: flag.help for flag in typer.main.get_command(app).commands["train"].params}
    assert set(ENTRIES) <= set(re.findall(r"[\w-]+", flags["learners"]))
    assert set(benchmark_rules()) <= set(re.findall(r"[\w-]+", flags["benchmark"]))


def test_the_help_of_a_method_lists_its_settings():
    pytest.importorskip("torch")
    text = candid("train", "sadn", "--help")
    assert re.search(r"value_width +64 +The number of units", text)
    assert re.search(r"batch_size +67 +The number of transitions", text)
    assert "message_size" not in text


def test_no_setting_lacks_a_description():
    pytest.importorskip("stable_baselines3")
    tables = {name: settings.own_settings(find_method(name)) for name in ENTRIES}
    tables["tuned rule"] = settings.own_settings(Tuned())
    tables["run"] = settings.run_settings()
    tables["Q-learners"] = settings.hyperparameters(paper_settings("iql"))
    lacking = [(key, row.name) for key, rows in tables.items() for row in rows if not row.meaning]
    assert not lacking


class Parent:
    rate: float = 0.1
    """The size of a
    step."""
    plain: int = 1


class Child(Parent):
    rate: float = 0.2
    depth: int = 2
    """The number of layers."""


def test_a_subclass_that_changes_a_default_keeps_its_description():
    expected = {"rate": "The size of a step.", "plain": "", "depth": "The number of layers."}
    assert class_descriptions(Child) == expected
