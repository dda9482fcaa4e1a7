"""Random irace scenarios, each with a runner that logs its calls."""

import json
import random
from pathlib import Path

PARAMETERS = [
    'zeta "--zeta " i (1, 90)',
    'beta "--beta=" r (0.01, 3)',
    'rate "-r" r,log (0.0001, 1)',
    'Size "" i,log (1, 1000)',
    'mode "--mode " c (fast, "x y", 10)',
    'level "-l " o (low, mid, high)',
    'fixed "--fixed " c (only)',
    'flag "" c ("--on", "--off")',
    'alpha "--alpha " r (-1, 1) | depth > 4',
]
RUNNER = """
digits=$(printf %s "$*" | tr -cd 789)
line=$(printf '<%s>' "$PWD" "$@")
printf '%s\\n' "$line" >> '{log}'
cost=$((${{#digits}} * 5 % 12 + 1)).25
{keep_to_the_bound}
{answer}
"""
KEEP_TO_THE_BOUND = 'cost=$(awk "BEGIN {{ print $cost < ${place} ? $cost : ${place} }}")'
ANSWERS = ['echo "$cost"', 'echo "$cost" >&2', 'printf " %s\\n\\n" "$cost"', 'echo "-${cost}e1"']
TIMED_ANSWERS = ['echo "$cost $cost"', 'echo "$cost"; echo "$cost"']
QUALITY_AND_TIME = 'echo "$cost 8"'
ACLIB_ANSWER = (
    'echo "Result of this algorithm run: '
    '{\\"status\\": \\"SUCCESS\\", \\"cost\\": $cost, \\"runtime\\": $cost}"; echo'
)
COMMAND_LINES = [
    "{instance} {seed} {configurationID} {instanceID} {bound} {targetRunnerArgs}",
    "--id={configurationID} -n{instanceID} -s {seed} {bound} {targetRunnerArgs} -i {instance}",
    "{configurationID} {instanceID} {seed} '{instance}' {bound} '{targetRunnerArgs}'",
]
SMALL_RACE = {"nbIterations": 1, "minNbSurvival": 1, "mu": 2, "firstTest": 2}
CHOICES = {
    "blockSize": [1],
    "boundAsTimeout": [0, 1],
    "boundType": ["candidate", "instance"],
    "cappingAfterFirstTest": [0, 1],
    "cappingType": ["mean", "best", "worst"],
    "confidence": [0.9],
    "debugLevel": [0],
    "deterministic": [0, 1],
    "eachTest": [1],
    "elitistLimit": [1],
    "elitistNewInstances": [2],
    "loadBalancing": [0],
    "minMeasurableTime": [0.1],
    "nbConfigurations": [4],
    "nbExperimentsPerIteration": [0],
    "parallel": [0, 1],
    "postselection": [0, 1],
    "quiet": [1],
    "sampleInstances": [0, 1],
    "softRestart": [0],
    "softRestartThreshold": [0.01],
    "targetRunnerData": ["text"],
    "targetRunnerRetries": [2],
    "targetRunnerTimeout": [50],
    "testIterationElites": [0],
    "testNbElites": [2],
    "testType": ["t-test", "F-test"],
}
IN_R = {
    "batchmode": '"slurm"',
    "initConfigurations": "data.frame(depth = 3)",
    "mpi": "1",
    "parameters": "readParameters(text = 'depth \"\" i (1, 9)')",
    "recoveryFile": '"earlier.Rdata"',
    "repairConfiguration": "function(configuration, parameters) configuration",
    "targetEvaluator": '"./target-runner"',
    "targetRunnerParallel": "function(experiments, exec_target_runner, scenario, target_runner) 0",
}
"""Options that must be refused by name."""


def _budget(rng: random.Random) -> dict:
    kind = rng.choice(["runs", "runs", "least", "time", "capping", "capped runs"])
    options: dict = {"maxExperiments": 18}
    if kind == "least":
        options = {"minExperiments": 18}
    elif kind in ("time", "capping"):
        options = {"maxTime": 300, "budgetEstimation": 0.3}
    if kind == "capped runs":
        options["capping"] = 1
    if kind in ("capping", "capped runs") or rng.random() < 0.2:
        options |= {"boundMax": 10, "boundDigits": rng.choice([0, 2])}
        options["boundPar"] = rng.choice([1, 10])
    if kind == "time":
        options["capping"] = 0
    if kind == "runs":
        options["elitist"] = rng.choice([0, 1])
    return options


def _instances(rng: random.Random, folder: Path, split: str, options: dict) -> dict:
    names = [f"{split}-{number}.txt" for number in range(6)]
    directory = "Instances" if split == "train" else "others"
    (folder / directory).mkdir()
    for name in names:
        (folder / directory / name).write_text(name)
    extra = rng.choice(["", " --optimum 3", " 'two words'", " # a comment"])
    if "boundMax" in options:  # The runner finds its bound by its place.
        extra = ""
    (folder / f"{split}.list").write_text("".join(f"{name}{extra}\n\n" for name in names))
    in_folder = {f"{split}InstancesDir": rng.choice([directory, f"./{directory}/"])}
    listed = {f"{split}InstancesFile": f"{split}.list"}
    vector = {"instances" if split == "train" else "testInstances": rng.choice([names, [3, 1, 2]])}
    ways = [in_folder, listed, in_folder | listed, vector]
    return rng.choice([*ways, {}] if split == "test" else ways)


def _space(rng: random.Random, folder: Path) -> dict:
    lines = ['depth "--depth " i (1, 9)', *rng.sample(PARAMETERS, rng.randint(1, 4))]
    rng.shuffle(lines)
    if rng.random() < 0.3:
        lines += ["[forbidden]", "depth == 2"]
    if rng.random() < 0.3:
        lines += ["[global]", f"digits = {rng.choice([4, 6])}"]
    name = rng.choice(["parameters.txt", "my space.txt"])
    (folder / name).write_text("\n".join(lines) + "\n")
    return {} if name == "parameters.txt" else {"parameterFile": name}


def _runner(rng: random.Random, folder: Path, options: dict) -> dict:
    is_timed = "maxTime" in options or options.get("capping")
    answer = rng.choice(TIMED_ANSWERS if is_timed else ANSWERS)
    if is_timed and "boundMax" not in options:
        answer = QUALITY_AND_TIME
    name = rng.choice(["target-runner", "run.sh"])
    own: dict = {} if name == "target-runner" else {"targetRunner": f"./{name}"}
    way = rng.choice(["plain", "plain", "launcher", "line", "aclib"])
    if way == "launcher":
        own["targetRunnerLauncher"] = "/bin/sh"
    elif way == "line":
        own["targetCmdline"] = rng.choice(COMMAND_LINES)
    elif way == "aclib":
        own["aclib"] = 1
        answer = ACLIB_ANSWER
    start = rng.choice(["#!/bin/sh", "#!/bin/sh", ""])
    bounding = KEEP_TO_THE_BOUND.format(place=2 if way == "aclib" else 5)
    parts = {"answer": answer, "keep_to_the_bound": bounding if "boundMax" in options else ""}
    (folder / name).write_text(start + RUNNER.format(log=folder / "calls", **parts))
    (folder / name).chmod(0o755)
    return own


def _in_r(value) -> str:
    return f"c({json.dumps(value)[1:-1]})" if isinstance(value, list) else json.dumps(value)


def write_scenario(folder: Path, seed: int) -> dict:
    """Gives its options."""
    rng = random.Random(seed)
    (folder / "work").mkdir(parents=True)
    options = {**SMALL_RACE, "seed": seed + 1, "logFile": "", **_budget(rng)}
    options |= {name: rng.choice(CHOICES[name]) for name in rng.sample(sorted(CHOICES), 4)}
    options |= _space(rng, folder) | _runner(rng, folder, options)
    options |= _instances(rng, folder, "train", options) | _instances(rng, folder, "test", options)
    options |= rng.choice([{}, {"execDir": "work"}, {"execDir": "./"}])
    texts = {name: _in_r(value) for name, value in options.items()}
    if rng.random() < 0.08:
        name = rng.choice(sorted(IN_R))
        texts[name] = options[name] = IN_R[name]
    lines = [f"{name} {rng.choice(['=', '<-'])} {text}\n" for name, text in texts.items()]
    (folder / "scenario.txt").write_text("".join(lines))
    return options
