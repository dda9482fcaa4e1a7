"""What each option of a scenario file comes to, and which mistakes are named."""

import re
from pathlib import Path

import pytest

from baselines.api.configuration import make_scenario

IRACE = 'targetRunner = "./runner"\ntrainInstancesDir = "train"\n'
SMAC = "algo = ./runner\nparamfile = space.pcs\nrun_obj = quality\n"
FILES = {
    "runner": "#!/bin/sh\n",
    "parameters.txt": 'level "--level " i (1, 9)\nrate "--rate " r (0, 1) | level > 4\n',
    "space.pcs": "level integer [1, 9] [1]\n",
    "train/a": "",
    "train/b": "",
    "starts.txt": 'level rate\n"1" 3 NA\n8 0.5  # Without a name.\n',
    "ragged.txt": "level rate\n3\n",
    "empty.txt": "# Nothing.\n",
    "forbidden.txt": "level == 9\n",
    "files.txt": "train/a\ntrain/b hard\n",
    "names.txt": "one\ntwo hard\n",
    "half.txt": "train/a\ntrain/c\n",
    "seeded.txt": "12 train/a\n",
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("runner").chmod(0o755)

    def scenario(text, **flags):
        Path("scenario.txt").write_text(text)
        return make_scenario("scenario.txt", **flags)

    return scenario


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (
            f"{IRACE}maxExperiments = 50",
            {"runs": 50, "seconds": None, "objective": "quality", "cutoff": None, "timeout": None}
            | {"penalty": 1, "seed": 0, "retries": 0, "workers": 1, "deterministic": False}
            | {"cutoff_digits": 0, "success_codes": (0,), "protocol": "irace", "initial": []},
        ),
        (
            f"{IRACE}maxTime = 900; boundMax = 5; boundPar = 10; boundDigits = 2",
            {"seconds": 900, "objective": "runtime", "cutoff": 5, "timeout": 60, "penalty": 10}
            | {"cutoff_digits": 2},
        ),
        (f"{IRACE}maxTime = 900\nboundMax = 5\nelitist = 0", {"objective": "quality"}),
        (f"{IRACE}maxTime = 900\ntargetRunnerTimeout = 7", {"cutoff": 7, "timeout": 7}),
        (
            f"{IRACE}.n <- 4\nminExperiments <- (.n\n* 10) +\n2\nparallel = .n\ndeterministic = T",
            {"runs": 42, "workers": 4, "deterministic": True},
        ),
        (
            f'{IRACE}configurationsFile = "starts.txt"\nseed = 3\ntargetRunnerRetries = 2',
            {
                "default": {"level": 3},
                "initial": [{"level": 8, "rate": 0.5}],
                "seed": 3,
                "retries": 2,
            },
        ),
        (f"{IRACE}aclib = 1\nmpi = 0", {"protocol": "irace-aclib"}),
        (
            f"{SMAC}runcount_limit = 50",
            {"runs": 50, "penalty": 10, "crash_cost": None, "deterministic": False, "seed": 0}
            | {"workers": 1, "cutoff_digits": 0, "instances": ["0"], "protocol": "smac"},
        ),
        (
            f"{SMAC}wallclock-limit 60\ncutoff 2\ncost_for_crash = 99\noverall_obj = mean",
            {"seconds": 60, "charges_clock": True, "timeout": 30, "crash_cost": 99, "penalty": 1},
        ),
        (f"{SMAC}wallclock_limit = 60\nuse_ta_time = true", {"charges_clock": False}),
        (
            f"{SMAC}run_obj = runtime\ntunerTimeout = 60\ncutoff = 2\noverall_obj = PAR100\n"
            "cost_for_crash = 9\nmemory_limit = 2147483647\ndeterministic = on",
            {"objective": "runtime", "seconds": 60, "charges_clock": False, "penalty": 100}
            | {"timeout": None, "crash_cost": None, "memory": None, "deterministic": True},
        ),
    ],
)
def test_options(read, text, fields):
    scenario = read(text)
    assert {name: getattr(scenario, name) for name in fields} == fields


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{IRACE}", "{id} {instance_id} {seed} {instance} {parameters}"),
        (
            f"{IRACE}boundMax = 3",
            "{id} {instance_id} {seed} {instance} {whole_cutoff} {parameters}",
        ),
        (
            f"{IRACE}aclib = 1\nboundMax = 3\nboundDigits = 1",
            "--cutoff {cutoff} --instance {instance} --seed {seed} --config {parameters}",
        ),
        (f'{IRACE}targetRunnerLauncher = "sh"\ntargetCmdline = "{{seed}}"', "runner {seed}"),
        (f"{SMAC}cutoff_length = 500", "{instance} {specifics} {cutoff} 500 {seed} {parameters}"),
        (
            f"{SMAC}cutoff_length = -1",
            "{instance} {specifics} {cutoff} 2147483647 {seed} {parameters}",
        ),
    ],
)
def test_the_runner_s_arguments(read, text, words):
    assert [Path(word).name for word in read(text).command[1:]] == words.split()


@pytest.mark.parametrize(
    ("text", "instances"),
    [
        (f"{SMAC}instance_file = files.txt", [("a", ""), ("b", "hard")]),
        (f"{SMAC}instance_file = names.txt", [("one", ""), ("two", "hard")]),
        (f"{SMAC}instance-dir = train", [("a", ""), ("b", "")]),
        (f'{IRACE}trainInstancesFile = "names.txt"', [("one", ""), ("two", "hard")]),
        (f"{IRACE}instances = c(1.5, 2)", [("1.5", ""), ("2", "")]),
    ],
)
def test_instances(read, text, instances):
    assert [(Path(each.path).name, each.specifics) for each in read(text).instances] == instances


def test_a_file_of_forbidden_rules_joins_the_space(read):
    space = read(f'{IRACE}forbiddenFile = "forbidden.txt"').space
    assert {each["level"] for each in space.sample_configuration(300)} == {*range(1, 9)}


def test_one_of_several_budgets_is_used_and_named(read):
    with pytest.warns(UserWarning, match="its runcount_limit; wallclock_limit will not stop"):
        scenario = read(f"{SMAC}wallclock_limit = 60\nruncount_limit = 9")
    assert (scenario.runs, scenario.seconds) == (9, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{IRACE}maxExperimnts = 5", "did you mean 'maxExperiments'"),
        (f"{IRACE}maxExperiments = -1", "a number, 0 or more"),
        (f"{IRACE}maxExperiments = 5\nmaxTime = 5", "one of maxExperiments and maxTime"),
        (f"{IRACE}maxExperiments = many", "many is not set"),
        (f"{IRACE}.n = many\nmaxExperiments = .n", "it needs .n"),
        (f"{IRACE}maxExperiments = (5", "the file ends before"),
        (f"{IRACE}maxTime = 5\ncapping = 1", "it needs a boundMax"),
        (f"{IRACE}deterministic = 2", "0 or 1"),
        (f"{IRACE}execDir = 2", "text in quotes"),
        (f'{IRACE}execDir = "gone"', "there is no folder"),
        (f"{IRACE}library(irace)", "code is not run"),
        (f"{IRACE}targetRunner = function(x) 1", "code is not run"),
        (f'{IRACE}targetEvaluator = "./runner"', "targetEvaluator: this option cannot be honoured"),
        (f'{IRACE}targetRunner = "./space.pcs"', "is not executable"),
        (f'{IRACE}targetRunnerLauncher = "sh"\ntargetRunner = "./gone"', "gone was not found"),
        (f'{IRACE}targetCmdline = "x{{targetRunnerArgs}}"', "must stand between blanks"),
        (f'{IRACE}trainInstancesFile = "empty.txt"', "it lists no instances"),
        (f'{IRACE}configurationsFile = "ragged.txt"', "1 values for 2 parameters"),
        (f'{IRACE}configurationsFile = "empty.txt"', "holds no configurations"),
        (f"{SMAC}= 3", "it must be name = value"),
        (f"{SMAC}cutoff = 0", "a number above 0"),
        (f"{SMAC}run_obj = speed", "one of runtime, quality"),
        (f"{SMAC}overall_obj = median", "mean, mean10 or par10"),
        (f"{SMAC}multi_objectives = cost, time", "only one objective"),
        (f"{SMAC}algo = sh gone.sh", "gone.sh was not found"),
        (f"{SMAC}instance_file = empty.txt", "holds no instances"),
        (f"{SMAC}instance_file = half.txt", "line 2: there is no instance at 'train/c'"),
        (f"{SMAC}instance_seed_file = seeded.txt", "its lines give seeds"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)) as raised:
        read(text)
    assert f"line {len(text.splitlines())}" in str(raised.value)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({}, "give the budget"),
        ({"runs": 5, "objective": "speed"}, "runtime or quality"),
        ({"seconds": 5, "objective": "runtime"}, "needs a --cutoff"),
        ({"runs": 5, "memory": 0}, "--memory is 0"),
    ],
)
def test_limits_must_fit_together(read, flags, cause):
    with pytest.raises(ValueError, match=cause):
        read(SMAC, **flags).budget()
