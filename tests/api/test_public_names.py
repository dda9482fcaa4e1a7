"""The names of the generated reference. One that goes needs a line in the changelog."""

import importlib

import pytest

PUBLIC = {
    "baselines": """
        Agent Policy configure_program evaluate explain export load make_settings report
        run_study train tune
    """,
    "baselines.methods": """
        Cost Envs Episodes Event Log Method PolicySearch Problem Rung StepResult Training
        OnlineMethod Experience OnlineRun borrowed_generators greedy_policy stream training_envs
    """,
    "baselines.learners": """
        Batch DDQN IQL LEARNERS Learner MLPHeads QMIX QValues SADN SAQL SAQLMessages SAQLVDN
        Shape SimSDQN Table VDN double_q get_learner
    """,
    "baselines.acband": """
        ACBand AbortError CSE CappedRace Failed SearchResult Journal Plan RandomSearch
        RecordedRace Result Scenario Stopped Tournament Trial acband_plan configurator configure
        halving read_instance_list read_scenario read_space reject_one winner_stays
    """,
    "dacbench_candid": """
        Formula MOEADBenchmark MOEADEnv MOEADInstance OneMaxGABenchmark OneMaxGAEnv OneMaxGAInstance
        PiecewiseLinearBenchmark PiecewiseLinearEnv PiecewiseLinearInstance SigmoidBenchmark
        SigmoidEnv SigmoidInstance benchmark registry
    """,
    "dacbench_candid.base": """
        BaseBenchmark BatchedBenchmark BatchedEnv CandidBenchmark CandidEnv Dynamics
        TrackingDynamics Transition testing
    """,
    "dacbench_candid.external": """
        HEADER ProgramError program
    """,
    "dacbench_candid.qp": """
        Problem QPBenchmark QPEnv QPInstance Solution read_problem solve
    """,
    "dacbench_candid.bbob": """
        BBOBBenchmark BBOBInstance
    """,
    "dacbench_candid.piecewise_linear": """
        PiecewiseLinearBenchmark PiecewiseLinearEnv PiecewiseLinearInstance generate_instances
    """,
    "dacbench_candid.sigmoid": """
        SigmoidBenchmark SigmoidEnv SigmoidInstance generate_instances
    """,
    "dacbench_candid.onemax": """
        OneMaxGABenchmark OneMaxGAEnv OneMaxGAInstance Parameters
    """,
    "dacbench_candid.cmaes": """
        CMAStepBenchmark CMAStepEnv
    """,
    "dacbench_candid.de": """
        DEBenchmark DEEnv minimise
    """,
    "dacbench_candid.moead": """
        Front MOEADBenchmark MOEADEnv MOEADInstance Parameters minimise reference
    """,
}


@pytest.mark.parametrize("place", PUBLIC)
def test_a_module_exports_what_it_has_promised(place):
    module = importlib.import_module(place)
    assert sorted(module.__all__) == sorted(PUBLIC[place].split())
    assert all(hasattr(module, name) for name in module.__all__)
