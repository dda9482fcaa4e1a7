"""The page and the pictures of `explain`."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch
from scipy import stats

from baselines.explaining.findings import Findings
from baselines.explaining.probes import shares
from baselines.explaining.traces import Trace
from baselines.formats.files import write_atomically
from baselines.policies import equations
from baselines.policies.linear import WeightedPolicy
from baselines.problems.parameters import Parameter, parameters_of, values_by_name
from baselines.reporting.markup import markdown, markdown_text
from baselines.reporting.style import COLOURS, add_legend, drawing, line_styles

PAGE = "explanation.md"
_MOST_PARAMETERS_DRAWN = 12
_MOST_RESPONSES_DRAWN = 5
_MOST_STEPS_DRAWN = 500


def write_explanation(
    folder: Path, title: str, findings: Mapping[str, Findings], traces: Mapping[str, Trace]
) -> str:
    """Write the page, and return it. `traces` has every method's, for the anytime curves."""
    _draw_anytime(traces, folder / "anytime.png")
    parts = [f"# {markdown_text(title)}", "![The reward so far](anytime.png)"]
    for label, found in findings.items():
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", label)
        parts += [f"## {markdown_text(label)}", *_section(found, folder, stem)]
    page = "\n\n".join(parts) + "\n"
    write_atomically(folder / PAGE, page)
    return page


def _with_interval(differences: np.ndarray) -> str:
    if len(differences) < 2:
        return f"{differences.mean():.3g}"
    reach = stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)
    return f"{differences.mean():.3g} ± {reach:.2g}"


def _section(found: Findings, folder: Path, stem: str) -> list[str]:
    gains = found.trace.returns - found.constant_trace.returns
    parts = [
        f"Its mean return is {found.trace.returns.mean():.4g}. Its gain over "
        f"{found.constant_label} is {_with_interval(gains)} (95% interval over the episodes)."
    ]
    if isinstance(found.policy, WeightedPolicy) or found.policy.kind in ("constant", "rule"):
        parts.append(textwrap.indent(found.policy.formula(), "    "))
    _draw_actions(found, folder / f"{stem}-actions.png")
    parts.append(f"![What it sets over a run]({stem}-actions.png)")
    if found.costs:
        rows = [["Held at its median", "Return lost"]]
        rows += [[name, _with_interval(costs)] for name, costs in found.costs.items()]
        _draw_responses(found, folder / f"{stem}-responses.png")
        parts += [markdown(rows), f"![How it responds]({stem}-responses.png)"]
    if found.imitation is not None:
        found.imitation.save(folder / f"{stem}-formula.safetensors")
        kept = (
            f"keeps {found.share_kept:.0%} of the gain" if found.gain > 0 else "has no gain to keep"
        )
        parts += [
            f"This formula imitates it. Played, it returns {found.imitation_return:.4g}, and so "
            f"{kept}. It is the policy in {stem}-formula.safetensors.",
            textwrap.indent(found.imitation.formula(), "    "),
        ]
    return parts


def _thinned(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, _MOST_STEPS_DRAWN).astype(int))


def _draw_anytime(traces: Mapping[str, Trace], path: Path) -> None:
    styles = line_styles({label: label for label in traces})
    with drawing((6, 3.4), path) as figure:
        axes = figure.subplots()
        for label, trace in traces.items():
            so_far = np.nancumsum(trace.by_step(trace.rewards), axis=1).mean(0)
            steps = _thinned(len(so_far))
            axes.plot(steps + 1, so_far[steps], label=label, **styles[label])
        axes.set(xlabel="Step", ylabel="Mean reward so far")
        add_legend(figure, dict(zip(traces, axes.lines, strict=True)), loc="outside right center")


def _scale_for(axes: Axes, parameter: Parameter) -> None:
    if parameter.log:
        axes.set_yscale("log")
    if 0 < len(parameter.labels) <= _MOST_PARAMETERS_DRAWN:
        labels = [equations.among(each, parameter.labels) for each in parameter.labels]
        axes.set_yticks(range(len(labels)), labels)


def _draw_spread(axes: Axes, steps: np.ndarray, table: np.ndarray) -> dict[str, Artist]:
    low, median, high = np.nanpercentile(table, [10, 50, 90], axis=0)
    (line,) = axes.plot(steps, median, color=COLOURS[0])
    band = axes.fill_between(steps, low, high, color=COLOURS[0], alpha=0.2, lw=0)
    return {"median": line, "10 to 90%": band}


def _draw_shares(axes: Axes, points: np.ndarray, table: np.ndarray) -> dict[str, Artist]:
    """Shade a row for each choice. A line through choices without an order would mislead."""
    colours = LinearSegmentedColormap.from_list("shares", ["white", COLOURS[1]])
    choices = np.arange(table.shape[1])
    axes.pcolormesh(points, choices, table.T, cmap=colours, vmin=0, vmax=1, shading="nearest")
    return {"darker: chosen more often": Patch(color=COLOURS[1])}


def _draw_actions(found: Findings, path: Path) -> None:
    parameters = parameters_of(found.policy.action_space)[:_MOST_PARAMETERS_DRAWN]
    values = values_by_name(found.policy.action_space, found.trace.actions)
    constant = values_by_name(found.constant.action_space, found.constant_trace.actions[:1])
    columns = min(4, len(parameters))
    rows = -(-len(parameters) // columns)
    entries: dict[str, Artist] = {}
    with drawing((max(5, 2.8 * columns), 0.8 + 2.1 * rows), path) as figure:
        for place, parameter in enumerate(parameters, start=1):
            axes = figure.add_subplot(rows, columns, place)
            table = found.trace.by_step(values[parameter.name])
            steps = _thinned(table.shape[1])
            if parameter.kind == "unordered":
                entries |= _draw_shares(axes, steps, shares(table[:, steps].T, parameter.count))
            else:
                entries |= _draw_spread(axes, steps, table[:, steps])
            for level in constant.get(parameter.name, ()):
                entries[found.constant_label] = axes.axhline(level, color="black", linestyle="--")
            axes.set(title=parameter.name, xlabel="Step")
            _scale_for(axes, parameter)
        add_legend(figure, entries, loc="outside lower center", ncols=3)


def _draw_responses(found: Findings, path: Path) -> None:
    parameters = parameters_of(found.policy.action_space)[:_MOST_PARAMETERS_DRAWN]
    responses = list(found.responses.items())[:_MOST_RESPONSES_DRAWN]
    with drawing((1 + 2 * len(responses), 0.9 + 1.4 * len(parameters)), path) as figure:
        grid = figure.subplots(
            len(parameters), len(responses), sharex="col", sharey="row", squeeze=False
        )
        for row, parameter in zip(grid, parameters, strict=True):
            for axes, (_, response) in zip(row, responses, strict=True):
                if parameter.kind == "unordered":
                    _draw_shares(axes, response.observed, response.values[parameter.name])
                else:
                    axes.plot(response.observed, response.values[parameter.name])
            row[0].set_ylabel(parameter.name)
            _scale_for(row[0], parameter)
        for axes, (name, _) in zip(grid[-1], responses, strict=True):
            axes.set_xlabel(name)
