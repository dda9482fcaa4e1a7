import pytest
from helpers import TINY, TINY_FLAGS, candid, stored_outcomes

from baselines import make_settings
from baselines.executors import InProcess
from baselines.reporting.sources import read_results
from baselines.runs.monitor import Monitor
from baselines.runs.planning import Planner, make_tasks
from baselines.runs.running import run_tasks
from baselines.runs.store import Store
from baselines.study.grid import read_study, shipped_studies, wanted_runs

pytestmark = pytest.mark.usefixtures("in_process")
STUDY = """
learners = ["iql", {name = "saql", order = "reversed", label = "=SAQL_rev & $co$"}]
seeds = [0, 5]
episodes = 6
[[benchmarks]]
grid = {dim = [1, 2]}
"""


def test_the_paper_s_figures_share_their_runs():
    studies = [read_study(f"figure{number}") for number in (2, 3, 8, 9)]
    everything, _ = wanted_runs(studies, include_slow=True)
    assert sum(len(set(seeds)) for _, seeds in everything) == 680
    _, skipped = wanted_runs(studies, include_slow=False)
    assert [settings.learner for settings in skipped] == ["ddqn", "ddqn"]


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_are_valid(name):
    assert read_study(name).panels


def test_shards_cover_each_run_once_and_the_report_knows_what_is_missing(tmp_path):
    (file := tmp_path / "mine.toml").write_text(STUDY)
    out = tmp_path / "out"
    command = ["study", file, *TINY_FLAGS, "--out", out]
    plan = candid(*command, "--dry-run")
    assert "8 runs to make" in plan and "=SAQL_rev & $co$" in plan and not out.exists()
    counts = []
    for shard in ("1/3", "2/3", "3/3"):
        assert ("Unfinished" in candid(*command, "--shard", shard)) == (shard != "3/3")
        counts.append(len(stored_outcomes(out)))
    assert counts == [3, 6, 8]
    assert "0 runs to make" in candid(*command, "--dry-run")
    assert (out / "mine.pdf").read_bytes().startswith(b"%PDF")
    assert ",'=SAQL_rev & $co$," in (out / "summary.csv").read_text()
    assert r"=SAQL\_rev \& \$co\$" in (out / "summary.tex").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lerners = ["iql"]', "did you mean 'learners'"),
        ('learners = ["iql"]\n[settings]\ngama = 1', "did you mean 'gamma'"),
        ('learners = ["iql"]\n[[benchmarks]]\ndimm = 1', "did you mean 'dim'"),
        ('learners = [{name = "iql", oder = "auto"}]', "did you mean 'order'"),
        ('learners = ["iql"]\n[[benchmarks]]\ngrid = {dim = 3}', "must hold lists"),
        ('learners = ["iql"]\n[[benchmarks]]\nn_actions = 1', "n_actions is 1"),
        ('learners = ["iql"]\n[[benchmarks]]\ngpu_only = ["dqn"]', "gpu_only"),
        ('learners = ["iql"]\nseeds = 10_000_000_000', "1 to 100,000 are allowed"),
        ('learners = ["iql"\nseeds = 1', "line 2"),
        ("learners = " + "[" * 5000 + "]" * 5000, "nested"),
        ('format_version = 3\nlearners = ["iql"]', "format version 3"),
    ],
)
def test_a_faulty_study_is_refused_before_anything_starts(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    assert message in candid("study", tmp_path / "mine.toml", "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_our_names_may_be_in_any_letter_case_but_a_file_of_that_name_wins(tmp_path):
    assert read_study("Figure2") == read_study("figure2")
    assert make_settings("saql", preset="Tuned") == make_settings("saql", preset="tuned")
    assert read_results(["PAPER"]).series.keys() == read_results(["paper"]).series.keys()
    assert "28 runs" in candid("tune", "iql", "--space", "Wide", "--budget", "Quick", "--dry-run")
    (file := tmp_path / "mine.toml").write_text('learners = ["saql"]\npreset = "Paper"')
    assert read_study(file).panels[0][0].settings == make_settings("saql")
    (tmp_path / "Paper").write_text("lr = 0.5")
    assert read_study(file).panels[0][0].settings.hyperparameters.lr == 0.5


def test_progress_counts_time_not_runs(tmp_path):
    planner, store, shares = Planner(), Store(tmp_path), []
    settings = [make_settings("iql", episodes=episodes, **TINY) for episodes in (6, 18)]
    jobs = [planner.check(each, [0]) for each in settings]
    for job in jobs:
        planner.register(store, job)
    monitor = Monitor()
    monitor.progress = shares.append
    for _ in run_tasks(make_tasks(store, jobs, workers=1), InProcess(), monitor):
        shares.append("ended")
    assert (shares[shares.index("ended") + 1], shares[-1]) == pytest.approx((0.75, 1))


def test_two_study_files_of_one_name_keep_their_layouts(tmp_path):
    for dim in (1, 2, 2):
        (tmp_path / str(dim)).mkdir(exist_ok=True)
        (file := tmp_path / str(dim) / "mine.toml").write_text(
            f'learners = ["random"]\nbenchmarks = [{{dim = {dim}}}]'
        )
        candid("study", file, "--out", tmp_path / "out")
    assert sorted(Store(tmp_path / "out").figures()) == ["mine", "mine-2"]


def test_a_learner_s_own_setting_and_a_benchmark_s_settings(tmp_path):
    (file := tmp_path / "mine.toml").write_text(
        'learners = ["saql", "my_learner:HystereticSAQL"]\nepisodes = 9\n'
        "[settings]\npessimism = 0.1\n"
        '[[benchmarks]]\nname = "ToySGD"\nsettings = {bins = "3x2", steps = 7}'
    )
    plain, mine = (cell.settings for cell in read_study(file).panels[0])
    assert (plain.learner_settings, mine.learner_settings) == ({}, {"pessimism": 0.1})
    assert (plain.steps, plain.bins) == (7, {"*": {"levels": [3, 3]}})
