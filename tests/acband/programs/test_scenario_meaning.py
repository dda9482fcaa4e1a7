"""A scenario means what it means to irace or SMAC. `tests/irace` checks that against irace."""

import math
from pathlib import Path

import pytest

from baselines.acband import Failed
from baselines.acband.programs.program import ProgramSearch
from baselines.acband.programs.scenario_files import irace, smac
from baselines.api.configuration import make_scenario

pytestmark = pytest.mark.filterwarnings("ignore:.*no effect here", "ignore:.*has no .seed")
IRACE = 'trainInstancesDir = "in"\n'
RUNS = IRACE + "maxExperiments = 50\n"
SMAC = "algo = ./target-runner\nparamfile = space.pcs\ninstance_file = list\n"
QUALITY = SMAC + "run_obj = quality\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("in", "work", "sub"):
        Path(name).mkdir()
    Path("in/a").touch()
    Path("parameters.txt").write_text('zeta "" i (1, 9)\nalpha "-a " r,log (0.001, 0.7)\n')
    Path("space.pcs").write_text("level integer [1, 9] [2]\n")
    Path("list").write_text("sphere 10\n")
    return tmp_path


def opened(text, runner="echo 1", path="scenario.txt", **flags):
    Path("target-runner").write_text(f'printf "%s\\n" "$PWD" "$@" > {Path.cwd()}/call\n{runner}\n')
    Path("target-runner").chmod(0o755)
    Path(path).write_text(text)
    return ProgramSearch(make_scenario(Path(path), **flags), Path("out"))


def run(program, cap=None):
    """The default's cost, and the runner's folder and arguments."""
    cost = program.command(program.default, program.scenario.instances[0], cap, 77)
    return cost, Path("call").read_text().replace(str(Path.cwd()), ".").splitlines()


@pytest.mark.parametrize(
    ("text", "call"),
    [
        (RUNS, ". 1 1 77 ./in/a 5 -a 0.0265"),
        (RUNS + 'execDir = "work"', "./work 1 1 77 ./in/a 5 -a 0.0265"),
        (RUNS + 'trainInstancesFile = "list"', ". 1 1 77 ./in/sphere 10 5 -a 0.0265"),
        (RUNS + "boundMax = 9", ". 1 1 77 ./in/a 9 5 -a 0.0265"),
        ('maxExperiments = 50\ninstances = c("x", "y")', ". 1 1 77 x 5 -a 0.0265"),
        ('.n <- 50\nmaxExperiments = .n\ninstances = "a\\"b\\"c"', ". 1 1 77 abc 5 -a 0.0265"),
        (QUALITY + "runcount_limit = 9\ncutoff = 2.5", ". sphere 10 3 2147483647 77 -level 2"),
    ],
)
def test_the_runner_is_called_as_its_tool_calls_it(text, call):
    assert run(opened(text))[1] == call.split()


def test_aclib_s_switches_stand_apart_from_their_values():
    Path("parameters.txt").write_text('zeta "zeta" i (1, 9)\n')
    assert run(opened(RUNS + "aclib = 1"))[1][-3:] == ["--config", "-zeta", "5"]


def test_irace_runs_in_the_working_folder_and_not_in_the_scenario_s():
    text = 'trainInstancesDir = "../in"\nmaxExperiments = 50'
    assert run(opened(text, path="sub/scenario.txt"))[1][0] == "."


def test_a_runner_is_found_on_the_path():
    program = opened(RUNS + 'targetRunner = "echo"')
    assert program.command.arguments(program.default, "a", 1, math.inf)[0] == "echo"


@pytest.mark.parametrize(
    ("text", "runner", "cost"),
    [
        (IRACE + "maxTime = 900", "echo 30 2", 30),
        (IRACE + "maxTime = 900", "echo 30; echo 2", 30),
        (IRACE + "maxTime = 900\nboundMax = 9", "echo 4 2", 4),
        (IRACE + "maxTime = 900\nboundMax = 9\nboundPar = 10", "echo 9 9", 90),
        (RUNS, "echo 30 >&2", 30),
        (QUALITY + "runcount_limit = 9", "echo Result for SMAC: TIMEOUT, 5, 0, 0.25, 1", 0.25),
        (QUALITY + "wallclock_limit = 99", "echo Result for SMAC: SAT, 5, 0, 0.25, 1", 0.25),
        (QUALITY + "runcount_limit = 9\ncost_for_crash = 8", "exit 1", 8),
        (
            SMAC + "run_obj = runtime\ncutoff = 5\noverall_obj = mean4\ntunerTimeout = 900",
            "echo Result for SMAC: TIMEOUT, 5, 0, 0, 1",
            20,
        ),
    ],
)
def test_the_cost_is_the_one_that_its_tool_records(text, runner, cost):
    assert run(opened(text, runner))[0] == cost


def test_a_crash_is_no_cost():
    assert isinstance(run(opened(RUNS, "echo 3; exit 1"))[0], Failed)


@pytest.mark.parametrize(
    "text",
    [
        QUALITY + "numberOfRunsLimit = 50",
        QUALITY + "runcount_limit = 50\nwallclock_limit = inf",
        (QUALITY + "runcount_limit = 50").replace(" = ", " "),
        IRACE + "minExperiments = 50",
    ],
)
def test_a_budget_in_each_of_its_spellings(text):
    assert opened(text).scenario.runs == 50


def test_flags_win_over_the_file():
    text = 'trainInstancesDir = "missing"\nmaxTime = 900'
    scenario = opened(text, runs=12, instances=Path("in")).scenario
    assert (scenario.runs, scenario.seconds, len(scenario.instances)) == (12, None, 1)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((f'{RUNS}{name} = "x"', name) for name in (*irace.REFUSED, "maxExperimints")),
        *((f"{QUALITY}runcount_limit = 9\n{name} = x", name) for name in smac.REFUSED),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(text, name):
    with pytest.raises(ValueError, match=name):
        opened(text)
