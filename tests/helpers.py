"""What many tests need: the command, guest programs, and runs."""

import collections
import contextlib
import functools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pydantic
import pytest

from leaklab.catalogue.defenses import DEFENSES
from leaklab.catalogue.entry import Sources
from leaklab.programs.files import Files
from leaklab.spec import resolve_spec
from leaklab.spec.experiment import resolve_defenses, resolve_machine
from leaklab_workers import toolchain
from leaklab_workers.pipeline.run import run_spec
from leaklab_workers.targets.model import Model
from leaklab_workers.targets.protocol import Job, Program
from leaklab_workers.toolchain import linux

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "tests" / "inputs"
LEAKLAB = Path(sys.executable).with_name("leaklab")
SYSROOT = "/usr/riscv64-linux-gnu"
QUICK = {"attack": "prime-probe-l1", "victim": "one-line", "samples": 100, "keys": 2, "repeats": 2}
QUICK |= {"explain": False}
linux_source = pytest.mark.skipif(
    not Path(os.environ.get("LEAKLAB_LINUX") or linux.SOURCE).exists(),
    reason="this distribution has no linux-source-6.12",
)
# The matrix's cells in which the attack's search for an eviction set fails.
THWARTED = {
    "prime-probe-llc/ceaser-s",
    "prime-probe-llc/mirage",
    "prime-prune-probe/ghost-thread",
    "prime-prune-probe/all five",
}


def leaklab(*arguments, text=True, **options):
    done = subprocess.run(
        [LEAKLAB, *map(str, arguments)], capture_output=True, text=text, **options
    )
    assert "Traceback" not in str(done.stderr), done.stderr
    return done


def results_of(done, status=0):
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)["results"]


def write_spec(folder, spec):
    path = folder / "spec.json"
    path.write_text(json.dumps(spec))
    return path


def run(**spec):
    return run_spec(resolve_spec({"explain": False} | spec)).result


def record_in(folder, **spec):
    """Of a spec that names files in that folder, C among them."""
    files = Files(Path(folder), compiler=toolchain.compile_own)
    return run_spec(resolve_spec({"explain": False} | spec, files), files)


@functools.cache
def guest(source, architecture="riscv64"):
    """A C file of the repository, built with musl."""
    return toolchain.build(Sources((str(ROOT / source),)), architecture)


def phases(*arguments, machine="rocket", defenses=(), extra=None, **job):
    """The model's report of tests/model/programs/phases.c."""
    program = Program("phases", guest("tests/model/programs/phases.c").read_bytes(), arguments)
    chosen = resolve_defenses(list(defenses), Files())
    model = Model(resolve_machine(machine, "rocket"), seconds=600)
    report = model.simulate(Job([program], chosen, **{"seed": 1} | job), extra=extra)
    assert report.exit_status == 0, report
    return report


def glibc_guest(source, folder, *flags):
    program = folder / Path(source).stem
    include = f"-I{ROOT}/experiments/include"
    command = ["riscv64-linux-gnu-gcc", "-O2", include, ROOT / source, "-o", program, "-lm"]
    subprocess.run([*command, *(flags or ["-static"])], check=True)
    return program


def qemu(program, *arguments, flags=(), binary="qemu-riscv64", **options):
    command = [binary, *flags, program, *arguments]
    return subprocess.run(command, capture_output=True, **options)


def built_for_tests(name):
    path = ROOT / "build" / "wheel" / "tests" / "model" / name
    assert path.exists(), "run `make unit-build` first"
    return path


def use_twin(monkeypatch, name, sound, **options):
    """Makes a broken twin of the defence `sound` known, for one test."""
    fields = {key: (type(value), value) for key, value in (options | {"name": name}).items()}
    monkeypatch.setitem(DEFENSES, name, pydantic.create_model("Twin", __base__=sound, **fields))
    monkeypatch.setenv("LEAKLAB_MODEL", str(built_for_tests("leaklab-model-with-twins")))
    return name


def until(condition, seconds=120):
    """The condition's first true value. The limit is only there to end a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def descendants(pid):
    """Each one's command line, by its id."""
    children, found = collections.defaultdict(dict), {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = int((folder / "stat").read_text().rpartition(") ")[2].split()[1])
            children[parent][int(folder.name)] = (folder / "cmdline").read_text().replace("\0", " ")
    waiting = [pid]
    while waiting:
        found |= (more := children[waiting.pop()])
        waiting += more
    return found


def slow_cases(*values):
    """Further cases of a parametrized test, which only `make test-full` runs."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]
