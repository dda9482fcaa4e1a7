"""Stable-Baselines3's monitor files."""

import pytest

from baselines.reporting.sources import read_results


def write(path, episodes, start=100):
    """Each episode is its return, its length and the seconds since the start."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f'#{{"t_start": {start}}}', "r,l,t", *(",".join(map(str, each)) for each in episodes)]
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("given", ["ppo_*/*.csv", "ppo_*/1.monitor.csv"])
def test_the_envs_of_one_run_are_one_seed_with_all_its_steps(given, tmp_path):
    for seed in (1, 2):
        write(tmp_path / f"ppo_{seed}/0.monitor.csv", [(1, 10, 1), (5, 10, 5)])
        write(tmp_path / f"ppo_{seed}/1.monitor.csv", [(3, 7, 1)], start=100.5)
        write(tmp_path / f"ppo_{seed}/2.monitor.csv", [])
    (series,) = read_results(sorted(tmp_path.glob(given))).series.values()
    assert (series.label, list(series.curves)) == ("PPO", [1, 2])
    curve = [(row["step"], row["mean_return"]) for row in series.curves[2]]
    assert curve == [(10, 1), (17, 2), (27, 3)]


def test_numbered_files_that_were_written_one_after_the_other_are_refused(tmp_path):
    first = write(tmp_path / "0.monitor.csv", [(1, 10, 1)])
    write(tmp_path / "1.monitor.csv", [(1, 10, 1)], start=200)
    with pytest.raises(ValueError, match="not written at the same time"):
        read_results([first])


@pytest.mark.parametrize(
    ("path", "label", "seed"),
    [
        ("logs/ppo_3.monitor.csv", "PPO", 3),
        ("a2c_1/monitor.csv", "a2c", 1),
        ("td3/0.monitor.csv", "td3", 0),
        ("dqn/seed_12/env_0.monitor.csv", "dqn", 12),
    ],
)
def test_names_give_the_label_and_the_seed(path, label, seed, tmp_path):
    (series,) = read_results([write(tmp_path / path, [(1, 10, 1)])]).series.values()
    assert (series.label, list(series.curves)) == (label, [seed])


def test_two_runs_of_one_name_are_refused(tmp_path):
    files = [write(tmp_path / name / "ppo_1.monitor.csv", [(1, 10, 1)]) for name in "ab"]
    with pytest.raises(ValueError, match="same label and seed"):
        read_results(files)
