import re

import pytest
from helpers import candid


@pytest.mark.parametrize("command", ["train", "tune", "configure"])
def test_every_flag_stands_under_a_heading_and_an_example_ends_the_help(command):
    text = candid(command, "--help")
    sections = dict(re.findall(r"(?m)^([A-Z][\w -]+):\n((?:  .*\n)+)", text))
    assert re.findall(r"(?m)^  (--\S+)", sections["Other options"]) == ["--help"]
    assert "--out" in sections["Common options"]
    assert list(sections)[-1] == "Example" and f"candid {command} " in sections["Example"]
