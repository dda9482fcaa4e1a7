"""Runs the Slurm recipes of docs/studies.md, with a cancelled job in each."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
STUDY = 'learners = ["linear"]\nbenchmarks = ["Luby"]\npreset = "auto"\nseeds = {}\n'
SEEDS = {"figure2": 12, "figure3": 8}


def recipe(word):
    manual = (HERE.parents[1] / "docs/studies.md").read_text(encoding="utf-8")
    (block,) = (text for text in re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL) if word in text)
    return re.sub(r"figure\d", r"\g<0>.toml", block)


def jobs(*states):
    return subprocess.check_output(["squeue", "-h", "-o", "%i", *states], text=True).split()


def wait_for(condition):
    deadline = time.monotonic() + 1200
    while not condition():
        assert time.monotonic() < deadline, "it took too long"
        time.sleep(0.2)


def finished(out):
    return len(list(Path(out).rglob("result.json")))


def has_begun(out):
    return any(Path(out).rglob("seed-*/.lock"))


def job_array():
    Path("array.sh").write_text(recipe("#SBATCH"))
    subprocess.run(["sbatch", "array.sh"], check=True)
    wait_for(lambda: has_begun("paper"))
    victim = jobs("--states=RUNNING")[-1]
    subprocess.run(["scancel", victim], check=True)
    wait_for(lambda: not jobs())
    before = finished("paper")
    assert before < sum(SEEDS.values()), "the job was cancelled too late"
    subprocess.run(["sbatch", f"--array={victim.partition('_')[2]}", "array.sh"], check=True)
    wait_for(lambda: not jobs())
    assert finished("paper") == sum(SEEDS.values())
    print(
        f"The job array made {before} runs, and the cancelled share's rerun the rest.", flush=True
    )


def dask_cluster():
    with subprocess.Popen([sys.executable, "-c", recipe("SLURMCluster")]) as command:
        wait_for(lambda: has_begun("out") or command.poll() is not None)
        subprocess.run(["scancel", jobs("--states=RUNNING")[0]], check=True)
    assert command.returncode == 0 and finished("out/paper") == SEEDS["figure2"]
    print("Dask made every run, although a job of its workers was cancelled.", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(SLURM_CONF=f"{folder}/slurm/slurm.conf", SCRATCH=folder)
        for steps, (name, seeds) in enumerate(SEEDS.items(), start=20_000):
            settings = f"[settings]\nsteps = {steps}\neval_episodes = 2\n"
            Path(f"{name}.toml").write_text(STUDY.format(seeds) + settings)
        subprocess.run(["sh", HERE / "cluster.sh", "start", "slurm"], check=True)
        try:
            job_array()
            dask_cluster()
        finally:
            subprocess.run(["sh", HERE / "cluster.sh", "stop", "slurm"], check=True)
