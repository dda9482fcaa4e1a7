"""What messages between heads cost, under the tuned presets."""

from functools import partial

from baselines import train
from timing.clock import beside_product


def beside_saql(episodes: int = 1_000) -> None:
    short = {"preset": "tuned", "episodes": episodes, "eval_every": episodes}
    saql, messages = (
        beside_product(partial(train, name, {"dim": 10}, learning_starts=200, **short))
        for name in ("saql", "saql-messages")
    )
    ratio = messages["seconds"] * messages["rate"] / (saql["seconds"] * saql["rate"])
    print(
        f"{episodes:,} episodes at 10D: SAQL {saql['seconds']:.0f} s, with messages "
        f"{messages['seconds']:.0f} s; {ratio:.2f} × at equal machine speed\n",
        flush=True,
    )
