import shutil
import subprocess

import pytest
from matplotlib.text import Text

from baselines import report
from baselines.reporting.markup import latex_text, markdown_text
from baselines.reporting.overview import overview
from baselines.reporting.page import write_page
from baselines.reporting.sources import read_results
from baselines.reporting.style import drawing, line_styles
from baselines.reporting.verdicts import Verdicts


def test_users_text_stays_text():
    assert markdown_text("$x$ ~~y~~ [a](b)") == r"\$x\$ \~\~y\~\~ [a\](b)"
    assert latex_text("α_1 & [Ω]") == r"\ensuremath{\alpha}\_1 \& {[}\ensuremath{\Omega}{]}"
    assert latex_text("-0.5 [-1, 1e-05] a-1") == "$-$0.5 {[}$-$1, 1e-05{]} a-1"
    assert latex_text("実験 τ").isascii()


def test_many_variants_of_a_learner_all_look_different():
    learners = {str(i): "mine" for i in range(20)} | {"b": "other"}
    assert len(set(map(str, line_styles(learners).values()))) == 21


@pytest.mark.renders
def test_a_log_axis_shows_plain_numbers(tmp_path):
    with drawing((3, 2), tmp_path / "log.png") as figure:
        figure.subplots().loglog([2, 9], [0.1, 100])
    labels = [label.get_text() for label in figure.findobj(Text)]
    assert "100" in labels and not any("$" in label for label in labels)


def test_one_table_has_every_benchmark_with_the_best_in_bold_and_the_beaten_marked(tmp_path):
    returns = {("a_1", "p"): [9, 9.1, 9.2], ("b", "p"): [1, 1.1, 1.2], ("c", "p"): [5, 9, 12]}
    returns["b", "q"] = [3]
    rows = [f"{n},{b},{seed},{v}" for (n, b), own in returns.items() for seed, v in enumerate(own)]
    (tmp_path / "curves.csv").write_text("\n".join(["learner,benchmark,seed,mean_return", *rows]))
    table = overview(Verdicts(read_results([tmp_path / "curves.csv"])))
    assert r"| p | 1.10 ± 0.10 \* | 8.67 ± 3.51 | **9.10 ± 0.10** |" in table.markdown()
    assert r"q & \textbf{3.00} &  &  \\" in table.latex() and r"c & a\_1" in table.latex()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_tables_compile_whatever_the_learners_are_called(tmp_path):
    names = ["[a_1] & 50% {λ}", r"\input{x} #$~^ 実験", "*<b>|"]
    rows = [f"{n},{b},{s},{s + len(n)}" for n in names for b in ("n=3 λ", "[q]") for s in range(3)]
    path = tmp_path / "mine.csv"
    path.write_text("\n".join(["learner,benchmark,seed,mean_return", *rows]), encoding="utf-8")
    report(path, out=tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\input{table}\input{summary}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "tab:returns" in (tmp_path / "paper.aux").read_text()


@pytest.mark.parametrize(
    ("program", "shown"),
    [("bin/candid", "candid report"), ("mine.py", "python mine.py report"), ("-c", "a call from")],
)
def test_a_page_names_the_command_that_made_it(program, shown, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", [program, "report"])
    write_page(tmp_path, "Results", [])
    assert f"<code>{shown}" in (tmp_path / "report.html").read_text(encoding="utf-8")
