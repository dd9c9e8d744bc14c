"""CATalyst's library and `catalyst-run`, against a stand-in for resctrl. They have met no other."""

import os
import platform
import signal
import subprocess
import sys

import pytest
import resctrl_stand_in

from helpers import ROOT, leaklab, results_of, until, write_spec

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="CAT is Intel's")
SOURCE = ROOT / "defenses" / "catalyst"
PROGRAMS = ROOT / "tests" / "catalyst" / "programs"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalyst")
    subprocess.run(["cmake", "-S", SOURCE, "-B", folder, "-G", "Ninja"], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    wraps = [f"-Wl,--wrap=resctrl_{name}" for name in ("write", "make_group", "remove_group")]
    tool = [*(SOURCE / "tools").glob("*.c"), PROGRAMS / "stand_in.c", *wraps]
    subprocess.run(["cc", *tool, "-o", folder / "run"], check=True)
    user = [PROGRAMS / "secure_pages.c", f"-I{ROOT}/experiments/include", "-Wl,-u,map_sp"]
    subprocess.run(
        ["cc", "-O2", *user, folder / "libcatalyst.a", "-o", folder / "user"], check=True
    )
    return folder


class Host:
    def __init__(self, built, folder, **options):
        self.root, self.built = folder / "resctrl", built
        resctrl_stand_in.create(self.root, **options)
        self.environment = os.environ | {
            "CATALYST_RESCTRL": str(self.root),
            "CATALYST_DEVICES": str(folder / "devices"),
            "STAND_IN": f"{sys.executable} -S {resctrl_stand_in.__file__}",
        }

    def run(self, *arguments):
        command = [self.built / "run", *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def is_as_it_was(self):
        whole = "L3:0=ff;1=ff" in (self.root / "schemata").read_text()
        return whole and not list(self.root.glob("catalyst-*"))


def test_ways_are_reserved_on_every_cache_while_the_program_runs(built, tmp_path):
    host = Host(built, tmp_path)
    done = host.run("--ways=3", "sh", "-c", f"cat {host.root}/schemata; exit 7")
    assert done.returncode == 7 and "L3:0=f8;1=f8" in done.stdout and host.is_as_it_was()


def test_data_code_and_stack_move_into_the_pool_which_is_wiped_after(built, tmp_path):
    host = Host(built, tmp_path)
    script = f"{built}/user && tr -d '\\0' < $CATALYST_DEVICE | wc -c && wc -c < $CATALYST_DEVICE"
    done = host.run("--pin=4", "sh", "-c", script)
    assert (done.stdout.split(), done.stderr) == (["0", "32768"], "") and host.is_as_it_was()


def test_pages_that_another_process_holds_are_not_given_out(built, tmp_path):
    holder = (
        "import fcntl, os, subprocess; device = open(os.environ['CATALYST_DEVICE'], 'r+');"
        f"fcntl.lockf(device, fcntl.LOCK_EX, 6); subprocess.run(['{built}/user', '3'], check=True)"
    )
    done = Host(built, tmp_path).run("--pin=4", sys.executable, "-c", holder)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("options", "arguments", "reason"),
    [
        ({"can_pin": False}, ["--pin=8"], "cannot pin pages: Pseudo-locking not supported"),
        ({"shareable": "01"}, [], "devices write into"),
        ({}, ["--ways=1"], "cannot be divided"),
        ({}, ["--ways=7"], "cannot be divided"),
    ],
)
def test_a_refusal_gives_the_reason_and_leaves_nothing(options, arguments, reason, built, tmp_path):
    host = Host(built, tmp_path, **options)
    done = host.run(*arguments, "echo", "ran")
    assert (done.returncode, done.stdout) == (125, "") and reason in done.stderr
    assert host.is_as_it_was()


def test_ways_that_another_group_uses_are_not_taken(built, tmp_path):
    host = Host(built, tmp_path)
    (host.root / "theirs").mkdir()
    (host.root / "theirs" / "schemata").write_text("L3:0=c0;1=06\n")
    assert "another resctrl group" in host.run().stderr and host.is_as_it_was()


def test_all_is_undone_even_after_sigkill(built, tmp_path):
    host = Host(built, tmp_path)
    command = [built / "run", "--pin=8", "sh", "-c", "echo; sleep 600"]
    options = {"env": host.environment, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, **options) as running:
        running.stdout.readline()
        assert not host.is_as_it_was()
        os.killpg(running.pid, signal.SIGKILL)
    until(host.is_as_it_was)


def test_a_host_without_cat_runs_the_control_and_refuses_the_rest(tmp_path):
    workload = {"name": "access-pattern", "working_set": "64 KiB"}
    spec = write_spec(tmp_path, {"workload": workload, "target": "host", "defenses": ["catalyst"]})
    nowhere = os.environ | {"CATALYST_RESCTRL": str(tmp_path)}
    (result,) = results_of(leaklab("run", spec, "--json", env=nowhere), status=3)
    assert "resctrl is not mounted" in result["refused"]
    assert result["control"]["counters"]["cycles"] > 0 and result["measured"]["counters"] is None
