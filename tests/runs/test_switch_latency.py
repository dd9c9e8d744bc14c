"""The latency of a switch on the model, whose kernel's costs are stated."""

import pytest

from helpers import run

QUIET = {"interrupt_period": 0, "memory_jitter": 0}
BARE = {"entry_lines": 0, "switch_lines": 0, "thread_lines": 0, "trap_cycles": 0}
BARE |= {"switch_cycles": 1000}


def counters(processes=2, working_set=0, **kernel):
    workload = {"name": "switch-latency", "processes": processes, "working_set": working_set}
    machine = {"preset": "rocket", "noise": QUIET, "kernel": BARE | kernel}
    return run(workload=workload, machine=machine, repeats=2).measured.counters


@pytest.mark.parametrize("change", [{}, {"trap_cycles": 5000}, {"working_set": 4096}])
def test_the_pipes_and_the_sums_are_subtracted(change):
    """What is left is the switch, and one trap: a read that had to wait is made again."""
    expected = 1000 + 2 * change.get("trap_cycles", 0)
    assert counters(**change)["cycles_per_switch"] == pytest.approx(expected, rel=0.1)


def test_arrays_that_do_not_fit_together_miss_after_each_switch():
    lines, miss = 16384 // 64, 35
    assert counters(processes=16, working_set=16384)["cycles_per_switch"] > 0.9 * lines * miss


def test_a_threads_kernel_lines_miss_once_there_are_more_threads_than_ways():
    few, many = (counters(count, thread_lines=40)["cycles_per_switch"] for count in (2, 64))
    assert few < 1300 and many - few > 40 * 35
