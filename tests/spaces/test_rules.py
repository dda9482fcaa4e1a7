"""What is sampled obeys the rules of the file, as evaluated without our code."""

import random

import pytest
from random_spaces import RandomSpace

from baselines.acband import configure
from baselines.spaces.reading import parse_space


@pytest.mark.parametrize("syntax", ["irace", "new pcs", "old pcs"])
def test_samples_and_proposals_obey_the_rules(syntax):
    for seed in range(40):
        drawn = RandomSpace.draw(random.Random(seed), syntax)
        space = parse_space(drawn.text())
        space.seed(seed)
        found = [dict(each) for each in space.sample_configuration(40)]
        if seed < 3:

            def cost(configuration, _, found=found):
                found.append(dict(configuration))
                return len(configuration)

            configure(cost, space, range(5), runs=150, method="anytime")
        for values in found:
            assert drawn.allows(values), f"{values} in\n{drawn.text()}"
