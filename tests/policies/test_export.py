"""Headers and ONNX models act as the policy does in Python."""

import ctypes
import subprocess

import numpy as np
import pytest
from helpers import candid
from toy_control import Mixed

from baselines import export
from baselines.layout import Layout
from baselines.policies.export.names import identifiers
from baselines.policies.fixed import ConstantPolicy, RandomPolicy
from baselines.policies.linear import LinearPolicy, SchedulePolicy
from baselines.policies.mlp import QPolicy
from baselines.policies.network import NetworkPolicy
from baselines.policies.units import Coding, Standardiser
from baselines.problems.parameters import values_by_name
from baselines.problems.problem import Problem
from baselines.settings.bins import read_bins

KINDS = ["constant", "schedule", "linear", "network", "independent", "sequential", "joint", "fine"]
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-O2"]


def random_policy(kind):
    rng = np.random.default_rng(0)
    bins = {"fine": ["rate=5x7", "Z=0.1,2", "size=3"]}.get(kind, ["3"])
    problem = Problem(Mixed, bins=read_bins(bins) if kind in KINDS[4:] else None)
    shared = problem.observation_space, problem.action_space
    size = Coding(problem.actions.dimensions).size
    scale = Standardiser(np.array([20, 0, 1, 0.0]), np.array([0.1, 1, 0.02, 90]))
    if kind == "constant":
        return ConstantPolicy(problem.actions.draw(rng), *shared)
    if kind == "schedule":
        weights = rng.normal(0.1, 0.2, (size, 4)) + np.eye(4)[0] / 3
        return SchedulePolicy(weights, np.array([0, 9, 20, 41.0]), *shared)
    if kind == "linear":
        return LinearPolicy(rng.normal(0.2, 0.2, (size, 5)), scale, *shared)
    if kind == "network":
        layers = [rng.normal(0.05, 0.3, shape) for shape in ((5, 8), (9, 8), (9, size))]
        return NetworkPolicy(layers, scale, *shared)
    counts = problem.n_actions
    heads = "sequential" if kind == "fine" else kind
    layout = Layout(heads, 3, counts, tuple(rng.permutation(len(counts)).tolist()), (12, 7))
    layers = [rng.normal(size=(layout.n_heads, *shape)) for shape in layout.shapes]
    layers[0] *= layout.visible()[:, :, None]
    centre, gain = rng.normal(0, 0.01, layout.n_inputs), np.ones(layout.n_inputs)
    gain[:3] = scale.gain[1:]
    return QPolicy(layout, layers, centre, gain, *shared, squash=kind != "independent")


def cases(policy):
    rng = np.random.default_rng(1)
    seen = rng.standard_t(3, (10_000, 3)) * [1, 50, 0.01]
    steps = rng.integers(60, size=len(seen))
    values = values_by_name(policy.action_space, policy.act_batch(seen, steps))
    expected = np.array([values[name] for name in sorted(values)], float).T
    assert policy.kind == "constant" or len(np.unique(expected, axis=0)) > 5
    return seen, steps, expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_header_gives_python_s_values(kind, tmp_path):
    policy = random_policy(kind)
    export(policy, tmp_path / "policy.h")
    (tmp_path / "all.c").write_text(
        '#include "policy.h"\nconst char *names(void) { return POLICY_OBSERVATION_NAMES; }\n'
        "void all(double *seen, long *steps, double *values) {\n"
        "    for (int i = 0; i < 10000; i++)\n"
        "        policy_act(seen + POLICY_OBSERVATIONS * i, steps[i],\n"
        "                   values + POLICY_PARAMETERS * i);\n"
        "}\n"
    )
    command = ["cc", "-std=c99", *STRICT, "-shared", "-fPIC", "all.c", "-o", "all.so", "-lm"]
    subprocess.run(command, cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "all.so"))
    seen, steps, expected = cases(policy)
    found = np.zeros(expected.shape)
    library.all(*(ctypes.c_void_p(array.ctypes.data) for array in (seen, steps, found)))
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13)
    library.names.restype = ctypes.c_char_p
    assert library.names().decode() == " ".join(policy.observation_space["names"])


@pytest.mark.parametrize("kind", KINDS)
def test_an_onnx_model_gives_python_s_values(kind, tmp_path):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    policy = random_policy(kind)
    path = str(export(policy, tmp_path / "policy.onnx"))
    onnx.checker.check_model(path, full_check=True)
    seen, steps, expected = cases(policy)
    (found,) = runtime.InferenceSession(path).run(None, {"observation": seen, "step": steps})
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13)


def test_other_kinds_and_formats_are_refused_by_name(tmp_path):
    linear = random_policy("linear")
    RandomPolicy(linear.observation_space, linear.action_space).save(
        tmp_path / "policy.safetensors"
    )
    out = tmp_path / "policy.h"
    assert "kind random" in candid("export", tmp_path, "--out", out, status=2)
    assert "--to c or" in candid("export", tmp_path, "--to", "rust", "--out", out, status=2)
    assert not out.exists()


def test_a_policy_of_the_first_release_is_exported(data, tmp_path):
    candid("export", next((data / "format-1/run").rglob("policy.*")), "--out", tmp_path / "p.h")
    subprocess.run(["cc", *STRICT, "-fsyntax-only", "-x", "c", tmp_path / "p.h"], check=True)


def test_a_user_s_names_become_distinct_names_in_c():
    given = ["step size", "step-size", "2nd", "NAN", "CR", "double", "policy_act", "é"]
    expected = "step_size x2_step_size x_2nd x_NAN CR x2_double x2_policy_act e"
    assert identifiers(given) == expected.split()
