import os
import sys

import dacbench.benchmarks
import pytest
from helpers import python

import dacbench_candid
from dacbench_candid import plugin


@pytest.mark.parametrize(
    "code",
    [
        "from dacbench.benchmarks import PiecewiseLinearBenchmark as B; env = B().get_benchmark()",
        "from dacbench.envs import PiecewiseLinearEnv as E, SigmoidEnv, OneMaxGAEnv\n"
        "from dacbench_candid import PiecewiseLinearBenchmark as B; env = B().get_benchmark()\n"
        "assert type(env) is E",
        "import gymnasium; env = gymnasium.make('dacbench_candid:PiecewiseLinear-v0')",
        "import importlib.util; importlib.util.find_spec('dacbench')\n"
        "import dacbench; env = dacbench.benchmarks.PiecewiseLinearBenchmark().get_benchmark()",
    ],
    ids=["benchmarks", "envs", "gymnasium", "after-a-probe"],
)
def test_first_line_of_a_fresh_interpreter(code, tmp_path):
    assert python(f"{code}\nprint(env.reset()[0][1])", cwd=tmp_path) == "4.939321535345923"


def test_importing_us_first_needs_no_pth_file(tmp_path):
    home = os.path.dirname(os.path.dirname(dacbench_candid.__file__))  # noqa: PTH120
    path = os.pathsep.join([home, *filter(None, sys.path)])
    code = "import dacbench_candid, dacbench.benchmarks as b; print(b.SigmoidBenchmark.__name__)"
    code += "; import sys; assert not {'bs4', 'greenlet', 'numba', 'torch'} & set(sys.modules)"
    environment = {**os.environ, "PYTHONPATH": path}
    assert python(code, "-S", cwd=tmp_path, env=environment) == "SigmoidBenchmark"


def test_start_up_imports_nothing_heavy(tmp_path):
    code = "import sys; print({'dacbench_candid_hook', 'numpy', 'dacbench'} & set(sys.modules))"
    assert python(code, cwd=tmp_path) == "{'dacbench_candid_hook'}"


def test_dacbench_still_imports_when_registration_fails(tmp_path):
    code = """
import sys, warnings
sys.modules["dacbench_candid"] = None
with warnings.catch_warnings(record=True) as caught:
    from dacbench.benchmarks import LubyBenchmark
print(any("could not register" in str(w.message) for w in caught))
"""
    assert python(code, cwd=tmp_path) == "True"


def test_registration_is_idempotent():
    plugin.register(dacbench_candid.SigmoidBenchmark)
    assert dacbench.benchmarks.__all__.count("SigmoidBenchmark") == 1


def test_help_imports_nothing_heavy(tmp_path):
    code = "import sys, baselines.cli; print({'numpy', 'torch', 'pydantic'} & set(sys.modules))"
    assert python(code, cwd=tmp_path) == "set()"


def test_train_without_torch_says_what_to_install(tmp_path):
    code = """
import sys
class NoTorch:
    def find_spec(self, name, path=None, target=None):
        if name == "torch":
            raise ModuleNotFoundError("No module named 'torch'", name="torch")
import dacbench
sys.meta_path.insert(0, NoTorch())
from helpers import candid
print(candid("train", "saql", "--out", "out", status=2))
"""
    assert 'pip install ".[baselines]"' in python(code, cwd=tmp_path)
    assert not (tmp_path / "out").exists()


def test_moead_imports_without_its_extra_and_names_it_when_used():
    code = """
import sys
sys.modules["numba"] = None
from dacbench.benchmarks import MOEADBenchmark
try: MOEADBenchmark().get_benchmark()
except ModuleNotFoundError as error: print(error)
"""
    assert 'run `pip install ".[moead]"`' in python(code)
