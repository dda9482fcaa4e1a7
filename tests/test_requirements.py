import configparser
from pathlib import Path

from packaging.requirements import Requirement

SETUP = configparser.ConfigParser()
SETUP.read(Path(__file__).parents[1] / "setup.cfg", encoding="utf-8")


def allowed(lines, name):
    requirements = map(Requirement, lines.split("\n")[1:])
    (found,) = (each.specifier for each in requirements if each.name == name)
    return found


def test_the_loky_that_starts_no_worker_on_python_3_10_is_left_out():
    assert "3.5.0" not in allowed(SETUP["options"]["install_requires"], "loky")


def test_torch_has_no_upper_bound():
    for extra in ("baselines", "ppo"):
        assert "99" in allowed(SETUP["options.extras_require"][extra], "torch")
