import gc
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from study_support import unit_space

from n4m.model_selection import Optimizer, SearchSpace, TrialStatus


@pytest.mark.parametrize(("sampler", "axes"), [("random", 1), ("tpe", 2), ("sobol", 100)])
def test_threads_share_one_optimizer(sampler, axes):
    optimizer = Optimizer(unit_space(axes), sampler=sampler)

    def work(_):
        for _ in range(50):
            for trial in optimizer.ask_batch(2):
                optimizer.tell_intermediate(trial, 0, 1.0)
                optimizer.tell(trial, trial.params["x"])
        return len(Optimizer.load(optimizer.save()).get_trials())

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(4))) == 400
    assert all(record.score == record.params["x"] for record in optimizer.get_trials())


def endless():
    """A batch on this takes seconds: its hard constraints throw nine draws in ten away."""
    space = unit_space(20).add_categorical("p", range(10))
    return Optimizer(space.add_constraint("requires", ["x", "p"], [None, 0]), timeout_seconds=20)


def test_closing_during_a_batch_ends_it_cleanly():
    optimizer = endless()
    closer = threading.Timer(0.05, optimizer.close)
    closer.start()
    with pytest.raises(RuntimeError, match="Optimizer is closed"):
        optimizer.ask_batch(2**31 - 1)
    closer.join()


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
def test_ctrl_c_ends_a_batch_and_leaves_the_study_whole():
    optimizer, seen = endless(), []

    def interrupt(*_):
        seen.append(optimizer.best())  # a handler may use the study, say to save it
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    gc.disable()  # Python drops an exception that is raised within a callback of the collector
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            optimizer.ask_batch(2**31 - 1)
    finally:
        gc.enable()
        signal.signal(signal.SIGALRM, previous)
    last = optimizer.ask().id
    assert seen == [None]
    assert [record.status for record in optimizer.get_trials(last - 1)] == [TrialStatus.RUNNING] * 2


def test_a_long_chain_of_conditions_and_a_long_tuple_work():
    space = SearchSpace().add_sorted_tuple("t", 50_000, 0, 1)
    for link in range(50_000):
        space.add_categorical(f"p{link}", ["on"])
    for link in range(49_999):
        space.add_constraint("condition_in", [f"p{link}", f"p{link + 1}"], [None, "on"])
    optimizer = Optimizer(space)
    params = optimizer.ask().params
    assert (len(params), list(params["t"])) == (50_001, sorted(params["t"]))
    assert Optimizer.load(optimizer.save()).ask().params == optimizer.ask().params
