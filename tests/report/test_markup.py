from baselines.report.curves import _looks
from baselines.report.markup import latex_text, markdown_text
from baselines.report.results import Series, outside_settings
from baselines.settings.config import BenchmarkSettings


def test_users_text_stays_text():
    assert markdown_text("$x$ ~~y~~ [a](b)") == r"\$x\$ \~\~y\~\~ [a\](b)"
    assert latex_text("α_1 & [Ω]") == r"\ensuremath{\alpha}\_1 \& {[}\ensuremath{\Omega}{]}"
    assert latex_text("実験 τ").isascii()


def test_many_variants_of_a_learner_all_look_different():
    mine, other = (outside_settings(name, BenchmarkSettings()) for name in "ab")
    group = [Series(mine, {}, label=str(i)) for i in range(20)] + [Series(other, {}, label="b")]
    assert len({str(look) for look in _looks([("", group, [])]).values()}) == 21
