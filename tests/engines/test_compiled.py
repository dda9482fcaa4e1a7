"""The kernels in C against torch, and the engine with them against the engine without."""

import copy

import emulated
import numpy as np
import pytest
import torch
from engine_play import EXTRAS, build, play
from hypothesis import given
from hypothesis import strategies as st

from baselines.engines import AutogradEngine, StackedEngine, kernels
from baselines.engines.compiled import program
from baselines.engines.compiled.program import Program
from baselines.engines.messages import MessageEngine
from baselines.engines.stacked.search import ByteArgmax

sizes = st.integers(1, 20) | st.integers(1, 130)


@pytest.fixture(autouse=True, scope="module", params=program.INSTRUCTION_SETS)
def instruction_set(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        try:
            patch.setattr(program, "_kernels", program.load_kernels(request.param))
        except ValueError:
            if request.param != "neon" or not emulated.is_possible():
                pytest.skip(f"needs {request.param} and a C compiler")
            request.addfinalizer(emulated.use_neon(patch, tmp_path_factory.mktemp("neon")))
        yield


@pytest.fixture(scope="module")
def vnni(instruction_set):
    if not program._kernels.can_search():
        pytest.skip("the search needs AVX-512 VNNI")


def test_shapes_that_do_not_fit_never_reach_c():
    operands = whole_numbers(1, 1, 2, 3), whole_numbers(1, 1, 3, 4), torch.zeros(1, 1, 2, 3)
    with pytest.raises(ValueError, match="PRODUCT needs"):
        Program.of(program.Operation.PRODUCT, *operands)()


def whole_numbers(*shape, turned=False):
    """Their products are exact in float32, and have many ties."""
    values = np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float32)
    tensor = torch.from_numpy(values)
    return tensor.mT.contiguous().mT if turned else tensor


@given(
    sizes, sizes, sizes, st.booleans(), st.booleans(), st.sampled_from(["plain", "relu", "gate"])
)
def test_a_product_is_exact_and_writes_nowhere_else(rows, inner, columns, turn, turn_right, kind):
    left = whole_numbers(2, 1, rows, inner, turned=turn)
    right = whole_numbers(2, 3, inner, columns, turned=turn_right)
    buffer = torch.full((2, 3, rows + 2, columns + 17), 7.0)
    out, expected = buffer[:, :, 1:-1], buffer.clone()
    gate, result = whole_numbers(1, 3, *out.shape[2:]), left @ right
    calls, expected[:, :, 1:-1, :columns] = {
        "plain": (kernels.product(left, right, out[..., :columns]), result),
        "relu": (kernels.relu_product(left, right, out), result.relu()),
        "gate": (kernels.gated_product(left, right, out, gate), result * (gate[..., :columns] > 0)),
    }[kind]
    assert [type(call) for call in calls] == [Program]
    kernels.run(calls)
    assert torch.equal(buffer, expected)


def search(features, weights):
    return ByteArgmax(weights).bind(features)()


@pytest.mark.usefixtures("vnni")
@given(sizes | st.integers(280, 600), sizes | st.just(512), st.integers(1, 300))
def test_the_search_finds_the_first_maximum(rows, inner, actions):
    features, weights = whole_numbers(2, 1, rows, inner).abs(), whole_numbers(2, 1, actions, inner)
    assert (search(features, weights).numpy() == (features @ weights.mT).numpy().argmax(-1)).all()


@pytest.mark.usefixtures("vnni")
@given(sizes, st.integers(-8, 8), st.integers(0, 4), st.integers(0, 3), st.sampled_from([0, 1, -1]))
def test_the_search_tells_apart_what_bytes_cannot(inner, magnitude, closeness, spread, sign):
    rng = np.random.default_rng([inner, closeness, spread])
    features = rng.random((1, 1, 40, inner)) * 10 ** rng.uniform(-spread, spread, inner)
    weights = rng.normal(size=inner) + rng.normal(size=(1, 1, 500, inner)) / 10**closeness
    weights = (sign * abs(weights) if sign else weights) * 10.0**magnitude
    features, weights = (torch.from_numpy(array).float() for array in (features, weights))
    values = features.double() @ weights.double().mT
    found = values.gather(-1, search(features, weights)[..., None])[..., 0]
    assert (values.amax(-1) - found <= 5e-7 * (features @ weights.abs().mT).amax(-1)).all()


@pytest.mark.usefixtures("vnni")
@pytest.mark.parametrize("broken", [np.nan, np.inf, -np.inf])
def test_a_diverged_network_still_gives_actions_that_exist(broken):
    features, weights = whole_numbers(1, 1, 20, 9).abs(), whole_numbers(1, 1, 13, 9)
    features[..., ::2, 3] = abs(broken)
    weights[..., 1::2, 5] = broken
    assert set(search(features, weights).flatten().tolist()) <= set(range(13))


def test_adam_may_leave_out_the_actions_that_were_never_taken():
    skipping, thorough, resumed = (
        build(StackedEngine, "ddqn", (18, 20), [3, 4], torch.float32) for _ in range(3)
    )
    thorough.networks.trained.fill_(True)
    play(skipping, range(12))
    for index in range(2):
        resumed.restore(index, skipping.export(index))
    assert 0 < resumed.networks.trained.sum() < 60
    play(resumed, range(12, 30))
    play(thorough, range(30))
    assert torch.equal(resumed.networks.online.flat, thorough.networks.online.flat)


@pytest.mark.usefixtures("vnni")
@pytest.mark.parametrize("changes", [{}, {"weight_decay": 9.0}], ids=["plain", "decay"])
def test_the_search_follows_every_change_of_the_weights(changes):
    engine, other = (
        build(StackedEngine, "ddqn", (18, 20), [seed], torch.float32, lr=0.1, **changes)
        for seed in (3, 4)
    )
    features = torch.rand((1, 1, 50, 8), generator=torch.Generator().manual_seed(0)) ** 4
    both = engine.networks.online, engine.networks.target
    searches = [weights.search.bind(features) for weights in both]
    for step in range(40):
        if step == 30:
            engine.restore(0, other.export(0))
        play(engine, [step])
        for weights, best in zip(both, searches, strict=True):
            assert torch.equal(best(), (features @ weights.layers[-1].mT).argmax(-1))


def test_a_copy_of_a_program_works_on_its_own_tensors():
    left, right, out = whole_numbers(1, 1, 2, 3), whole_numbers(1, 1, 3, 4), torch.zeros(1, 1, 2, 4)
    (original,) = kernels.product(left, right, out)
    original()
    twin, twin_out = copy.deepcopy((original, out.zero_()))
    twin()
    assert torch.equal(twin_out, left @ right)
    assert not out.any()


@pytest.mark.parametrize("name", ["ddqn", "iql", "saql", "simsdqn", "qmix"])
@pytest.mark.parametrize(
    ("n_actions", "changes"),
    [
        ((4, 2, 5), {}),
        ((4, 2, 5), {"gamma": 0}),
        ((18, 5), {"width": 70, "lr": 0.001}),
        ((3, 3), {"batch_size": 600}),
        ((4, 2, 5), EXTRAS),
    ],
    ids=["paper", "myopic", "wide", "partly-blas", "extras"],
)
def test_the_engine_learns_the_same_without_them(name, n_actions, changes, monkeypatch):
    compiled = build(StackedEngine, name, n_actions, [3, 4], torch.float32, **changes)
    actions = play(compiled, range(20))
    monkeypatch.setattr(program, "_kernels", None)
    plain = build(StackedEngine, name, n_actions, [4], torch.float32, **changes)
    assert (play(plain, range(20))[:, 0] == actions[:, 1]).all()
    for key, array in plain.export(0).items():
        if key != "replay.next_inputs":
            np.testing.assert_allclose(compiled.export(1)[key], array, 1e-3, 2e-5, err_msg=key)


@pytest.mark.parametrize(
    "changes", [{}, {"batch_size": 600}, EXTRAS], ids=["paper", "partly-blas", "extras"]
)
def test_messages_learn_the_same_as_by_autograd(changes):
    compiled, plain = (
        build(engine, "saql-messages", (4, 2, 5), [3], torch.float32, **changes)
        for engine in (MessageEngine, AutogradEngine)
    )
    assert (play(compiled, range(15)) == play(plain, range(15))).all()
    for key, array in plain.export(0).items():
        np.testing.assert_allclose(compiled.export(0)[key], array, 1e-3, 2e-5, err_msg=key)


@pytest.mark.parametrize("name", ["ddqn", "saql", "simsdqn"])
def test_a_seed_s_numbers_do_not_depend_on_its_neighbours(name):
    pair, alone = (build(StackedEngine, name, (4, 3), s, torch.float32) for s in ([3, 4], [4]))
    for engine in (pair, alone):
        play(engine, range(20))
    for key, array in alone.export(0).items():
        assert key == "replay.next_inputs" or (pair.export(1)[key] == array).all()
