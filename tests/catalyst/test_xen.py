"""The patch for Xen. Booting it takes a build of Xen and of Linux, once."""

import re
import subprocess

import pytest

from helpers import ROOT, linux_source, run
from leaklab.catalogue.defenses.catalyst import Catalyst
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.workloads.catalyst_checks import REFUSALS, CatalystChecks
from leaklab.errors import BadInput, RunFailed
from leaklab.spec import resolve_spec
from leaklab_workers.processes.child import Finished
from leaklab_workers.targets.qemu import boot_in_spite_of_qemu
from leaklab_workers.toolchain import xen

SOURCE = ROOT / "defenses" / "catalyst"
PATCH = SOURCE / "xen" / "catalyst.patch"
# Two ways of 8 slices, each of 128 KiB, as in section 3.4 of the paper.
POOL_PAGES = 2 * 8 * 32


def booted(test):
    return pytest.mark.slow(pytest.mark.timeout(3600)(linux_source(test)))


def boot(**options):
    return run(workload={"name": "catalyst-checks"} | options, target="qemu")


def documented_checks():
    table = (ROOT / "docs" / "catalyst-xen.md").read_text().split("| check |")[1].split("\n\n")[0]
    return {
        name for row in table.splitlines()[2:] for name in re.findall(r"\w+", row.split("|")[1])
    }


@booted
def test_xen_keeps_every_rule_and_its_record_leaves_every_line_pinned():
    result = boot()
    counters = result.measured.counters
    assert result.evidence == "emulated" and counters.keys() >= documented_checks()
    assert (counters["pool_pages"], counters["rejected_frames"]) == (POOL_PAGES, 0)
    assert counters["replay"] > 2 * POOL_PAGES * 64


@booted
def test_the_program_that_tests_map_sp_on_the_model_runs_unchanged_in_a_guest(monkeypatch):
    victim = Sources((str(ROOT / "tests/catalyst/programs/secure_pages.c"),))
    monkeypatch.setitem(CatalystChecks.companions, "victim", victim + Catalyst.linked_on_hosts)
    assert boot(quota=4).measured.counters["victim"] == 1


@booted
def test_under_an_uneven_hash_xen_passes_over_frames_and_a_third_large_quota_is_refused():
    counters = boot(flaw="uneven-hash", quota=200).measured.counters
    assert counters["rejected_frames"] > 0 and 400 < counters["pool_pages"] <= POOL_PAGES


@booted
@pytest.mark.parametrize("cause", REFUSALS)
def test_it_fails_closed_says_why_and_runs_its_guests(cause):
    result = boot(**{"mode" if cause in ("on", "off") else "flaw": cause})
    assert result.measured.counters.keys() == {"guests_run", "fails_closed"}


@booted
@pytest.mark.parametrize(
    ("twin", "failure"),
    [
        ("skip-flush", "pool_is_offered: Xen offers no secure pages: secure lines still missed"),
        ("skip-repin", "release: Xen offers no secure pages, and has paused the guest"),
        ("skip-scrub", rf"killed_guest: .*COUNT_NONZERO. is {8 * 4096}, not 0"),
    ],
)
def test_each_twin_is_caught(twin, failure):
    with pytest.raises(RunFailed, match=failure):
        boot(twin=twin)


@booted
def test_the_replay_alone_catches_the_twins_that_pin_wrongly():
    assert boot(self_check=False).measured.counters["replay"]
    for twin in ("skip-flush", "skip-repin"):
        with pytest.raises(RunFailed, match=r"failed replay: [1-9]\d* of \d+ lines were not in"):
            boot(twin=twin, self_check=False)


def test_guests_and_xen_have_the_same_header():
    added = PATCH.read_text().split("+++ b/xen/include/public/catalyst.h\n")[1].split("\ndiff")[0]
    lines = [line[1:] for line in added.splitlines()[1:]]
    assert lines == (SOURCE / "include" / "catalyst_xen.h").read_text().splitlines()


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "on", "twin": "skip-flush"},
        {"mode": "off", "flaw": "lost-write"},
        {"flaw": "dead-counter", "self_check": False},
        {"quota": 256},
    ],
)
def test_options_that_would_check_nothing_are_refused(options):
    with pytest.raises(BadInput, match=list(options)[-1]):
        resolve_spec({"workload": {"name": "catalyst-checks"} | options, "target": "qemu"})


def test_another_version_of_xen_is_refused_with_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "xen").mkdir()
    (tmp_path / "xen/Makefile").write_text("export XEN_VERSION = 4\nexport XEN_SUBVERSION = 20\n")
    monkeypatch.setenv("LEAKLAB_XEN", str(tmp_path))
    with pytest.raises(RunFailed, match=r"for Xen 4\.17, but .* holds 4\.20; .*LEAKLAB_XEN"):
        xen.unpack(PATCH, tmp_path / "tree")


def test_the_tool_confirms_nothing_where_there_is_no_xen(tmp_path):
    sources = [*(SOURCE / "xen").glob("*.c"), f"-I{SOURCE}/include"]
    subprocess.run(["cc", *sources, "-o", tool := tmp_path / "catalyst-xen"], check=True)
    done = subprocess.run([tool, "confirm"], capture_output=True, text=True)
    assert done.returncode == 1 and "in dom0" in done.stdout
    assert subprocess.run([tool, "confirm", "--emulation"], capture_output=True).returncode == 2


@pytest.mark.parametrize(
    ("consoles", "repeats"),
    [
        ([b"not ok killed_guest\n(d1) Kernel panic", b"done"], 0),
        ([b"(d1)  </ENTRY_TRAMPOLINE>", b"done"], 1),
        ([b"(d2)  <ENTRY_TRAMPOLINE>"] * 5, 2),
    ],
)
def test_only_a_crash_on_a_guests_entry_stack_is_booted_again(consoles, repeats):
    boots = (Finished(0, console, "") for console in consoles)
    done, counted = boot_in_spite_of_qemu(lambda: next(boots))
    assert (done.stdout, counted) == (consoles[repeats], repeats)
