"""The options of figures."""

import pytest
from helpers import candid

from baselines import report

RETURNS = {
    ("a", "p"): [0, 2, 4],
    ("b", "p"): [6, 8, 10],
    ("a", "q"): [-100, -100],
    ("b", "q"): [-300, -200],
    ("only on p", "p"): [5],
}


pytestmark = pytest.mark.renders


@pytest.fixture
def curves(tmp_path):
    rows = [
        f"{name},{benchmark},{seed},{step},{value - (step < 100)}"
        for (name, benchmark), own in RETURNS.items()
        for seed, value in enumerate(own)
        for step in (10, 100)
    ]
    (tmp_path / "mine.csv").write_text(
        "\n".join(["learner,benchmark,seed,step,mean_return", *rows])
    )
    return tmp_path / "mine.csv"


@pytest.mark.slow
def test_a_figure_takes_a_column_s_width_and_the_author_s_words(curves, tmp_path):
    looks = {"width": 3.3, "font_size": 7, "log": "xy", "ylabel": "$cost", "title": False}
    made = report(curves, out=tmp_path, learners=["A", "b"], labels={"a": "Ours"}, **looks)
    axes = made.figure.axes[1]
    assert made.figure.get_figwidth() == 3.3 and axes.yaxis.label.get_fontsize() == 7
    assert (axes.get_xscale(), axes.get_yscale(), axes.get_ylabel()) == ("log", "symlog", "$cost")
    assert {text.get_text() for text in made.figure.legends[0].texts} == {"Ours", "b"}
    assert set(made.summary.learner) == {"Ours", "b"}
    assert (tmp_path / "curves.pdf").exists()
    alone = report(curves, out=tmp_path, learners="only on p", title=False).figure
    assert [axes.get_title() for axes in alone.axes] == [""]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--learner", "c"], "only on p"),
        (["--label", "a=b"], "two series on p would be called 'b'"),
        (["--label", "a"], "OLD=NEW"),
        (["--width", "0"], "width"),
        (["--log", "z"], "log"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(curves, tmp_path, flags, message):
    assert message in candid("report", curves, *flags, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()
