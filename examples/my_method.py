"""A method from outside the package: hill climbing over linear policies.

candid train static my_method:HillClimber --benchmark my_es:MyES --preset auto --episodes 1000
"""

from baselines.methods import PolicySearch, Rung


class HillClimber(PolicySearch):
    rung = Rung.FEEDBACK
    least_episodes = 16
    search_space = {"spread": (0.01, 0.3)}  # noqa: RUF012

    spread: float = 0.05
    """An annotated attribute is a setting: `--set spread=0.1`."""

    def search(self, episodes):
        rng = episodes.rng  # With no other source of chance, a killed run resumes exactly.
        actions = [episodes.problem.actions.draw(rng) for _ in range(8)]
        seen = episodes.observe([episodes.constant(action) for action in actions])
        best = episodes.linear(actions[seen.returns.argmax()], seen.standardiser)
        while True:  # `play` ends the search once the budget is spent.
            yield best
            child = best.with_weights(rng.normal(best.weights, self.spread))
            blocks = episodes.fresh(2)
            returns = episodes.play([best, best, child, child], blocks + blocks)
            if returns[2:].sum() >= returns[:2].sum():
                best = child
