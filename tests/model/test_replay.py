"""A guest's trace, sent through the model's caches."""

import random

import pytest

from leaklab.errors import RunFailed
from leaklab_workers.targets.qemu import replay

MIB, PAGE, LINE = 1 << 20, 4096, 64
SECURE = 3
CLASSES = [("ways", other, 2, 20) for other in range(SECURE)] + [("ways", SECURE, 0, 2)]
THRASH = [("load", 1, 1 << 32, 20 * MIB // LINE)]


def replayed(steps, lost=None):
    steps = [*steps, ("end", len(steps), 0, 0)]
    lines = [f"trace {verb} {a:x} {b:x} {c:x}\r\n" for verb, a, b, c in steps]
    console = "".join(line for at, line in enumerate(lines) if at != lost)
    return replay(f"(XEN) booting\r\n{console}done\r\n", "haswell-server", 60, None)


def pin(page, flushes=True):
    flush = [("flush", 0, page, PAGE // LINE)] if flushes else []
    touch, load = ("load", 0, page, 1), ("load", 0, page, PAGE // LINE)
    return [touch, ("class", 0, SECURE, 0), *flush, load, ("class", 0, 0, 0)]


@pytest.mark.parametrize("seed", range(3))
def test_just_the_lines_that_were_touched_and_not_flushed_leave_the_llc(seed):
    chance = random.Random(seed)
    pages = chance.sample(range(2 * MIB, 4 * MIB, PAGE), 40)
    unflushed = chance.sample(pages, 5 * seed)
    steps = CLASSES + [step for page in pages for step in pin(page, page not in unflushed)]
    steps += THRASH + [("expect", 0, page, PAGE // LINE) for page in pages]
    if not unflushed:
        assert replayed(steps) == 40 * 64
        return
    with pytest.raises(RunFailed, match=f": {len(unflushed)} of {40 * 64} lines"):
        replayed(steps)


def test_a_flush_of_the_whole_cache_unpins():
    with pytest.raises(RunFailed, match="64 of 64 lines"):
        replayed([*CLASSES, *pin(PAGE), ("flush-all", 0, 0, 0), ("expect", 0, PAGE, 64)])


def test_a_trace_that_expects_nothing_has_not_passed():
    with pytest.raises(RunFailed, match="0 of 0"):
        replayed(pin(PAGE))


@pytest.mark.parametrize("lost", [0, 5, 6])
def test_a_trace_that_has_lost_a_step_has_not_passed(lost):
    with pytest.raises(RunFailed, match="damaged or cut short"):
        replayed([*pin(PAGE), ("expect", 0, PAGE, 64)], lost)


@pytest.mark.parametrize(
    "step", [("store", 0, 0, 1), ("load", 8, 0, 1), ("class", 0, 4, 0), ("load", 0, 1 << 38, 1)]
)
def test_a_step_that_the_machine_cannot_take_is_refused(step):
    with pytest.raises(RunFailed, match="at step 1"):
        replayed([step])
