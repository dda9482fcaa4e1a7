"""Random spaces with conditions and forbidden rules, as text, and what those rules mean.

A rule is a list of alternatives, each a list of tests (name, operator, value) that must all hold.
A test of an inactive parameter does not hold.
"""

import operator
from dataclasses import dataclass

OPERATORS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
OPERATORS["in"] = lambda value, values: value in values
CHOICES, LOW, HIGH = ("a", "b", "c"), 1, 6


@dataclass
class RandomSpace:
    """The default, every first value, is never forbidden."""

    syntax: str
    is_choice: dict
    conditions: dict
    forbidden: list

    @classmethod
    def draw(cls, rng, syntax):
        names = [f"p{number}" for number in range(rng.randint(2, 6))]
        is_choice = {name: syntax == "old pcs" or rng.random() < 0.6 for name in names}

        def test(name):
            if not is_choice[name]:
                return name, rng.choice(["<", ">", "=="]), rng.randint(LOW + 1, HIGH - 1)
            kind = "in" if syntax == "old pcs" else rng.choice(["==", "!=", "in"])
            return name, kind, rng.sample(CHOICES, 2) if kind == "in" else rng.choice(CHOICES)

        def rule(parents):
            counts = [rng.randint(1, min(2, len(parents))) for _ in range(rng.randint(1, 2))]
            return [list(map(test, rng.sample(parents, n))) for n in counts][
                : 1 + ("old" not in syntax)
            ]

        conditions = {n: rule(names[:i]) for i, n in enumerate(names) if i and rng.random() < 0.6}
        forbidden = [
            [
                (n, "==", rng.choice(CHOICES[1:]) if is_choice[n] else HIGH)
                for n in rng.sample(names, 2)
            ]
            for _ in range(rng.randint(0, 3))
        ]
        return cls(syntax, is_choice, conditions, forbidden)

    def allows(self, values):
        def holds(rule):
            return any(
                all(n in values and OPERATORS[o](values[n], v) for n, o, v in own) for own in rule
            )

        active = {
            n for n in self.is_choice if n not in self.conditions or holds(self.conditions[n])
        }
        return active == set(values) and not holds(self.forbidden)

    def text(self):
        return "\n".join(self._irace() if self.syntax == "irace" else self._pcs()) + "\n"

    def _irace(self):
        def written(rule):
            def test(name, kind, value):
                if kind == "in":
                    return f"{name} %in% c({', '.join(map(repr, value))})"
                return f"{name} {kind} {value!r}"

            return " | ".join(" & ".join(test(*each) for each in own) for own in rule)

        for name, is_choice in self.is_choice.items():
            domain = f"c ({', '.join(CHOICES)})" if is_choice else f"i ({LOW}, {HIGH})"
            condition = f" | {written(self.conditions[name])}" if name in self.conditions else ""
            yield f'{name} "--{name} " {domain}{condition}'
        yield from ["[forbidden]"] * bool(self.forbidden)
        yield from (written([own]) for own in self.forbidden)

    def _pcs(self):
        def test(name, kind, value):
            return f"{name} in {{{', '.join(value)}}}" if kind == "in" else f"{name} {kind} {value}"

        is_old = self.syntax == "old pcs"
        for name, is_choice in self.is_choice.items():
            choices = f"{'' if is_old else 'categorical '}{{{', '.join(CHOICES)}}} [a]"
            yield f"{name} {choices if is_choice else f'integer [{LOW}, {HIGH}] [{LOW}]'}"
        for name, rule in self.conditions.items():
            if is_old:
                yield from (f"{name} | {test(*each)}" for each in rule[0])
            else:
                yield f"{name} | " + " || ".join(" && ".join(test(*t) for t in own) for own in rule)
        for own in self.forbidden:
            yield "{" + ", ".join(f"{name}={value}" for name, _, value in own) + "}"
