"""What is asked of Linux on the SoC, before anything is built."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaklab.catalogue.defenses.base import RocketSetup
from leaklab.catalogue.defenses.fase import FaseClsf
from leaklab.catalogue.machines.rocket_small_kernel import SMALL_KERNEL
from leaklab.catalogue.targets.rocket import why_unsupported
from leaklab.errors import BadInput, RunFailed
from leaklab.spec import resolve_spec
from leaklab_backend.store.fingerprints import fingerprint
from leaklab_workers.targets.protocol import Job, Program
from leaklab_workers.targets.rocket import linux, wire
from leaklab_workers.targets.rocket.linux.job import Step

IN_KERNEL = {"attack": "prime-probe-l1", "victim": {"name": "one-line", "in_kernel": True}}
NAMES = st.sampled_from(["mailbox", "secrets", "data/a", "data/more/b", "é"])


def follow(packed):
    """As init.c does. A file is a list, so that links to it are the same object."""
    folders, files, commands, at = {b"", b"/tmp"}, {}, [], 32
    assert struct.unpack_from("<Q", packed, 16) == (len(packed),)
    while at < len(packed):
        kind, path_size, size = struct.unpack_from("<IIQ", packed, at)
        path, at = packed[at + 16 : at + 15 + path_size], at + 16 + (path_size + 7 & -8)
        data, at = packed[at : at + size], at + (size + 7 & -8)
        assert path.rpartition(b"/")[0] in folders
        if kind == Step.FOLDER:
            folders.add(path)
        elif kind == Step.PROGRAM:
            commands.append((path, data.split(b"\0")[:-1]))
        else:
            files[path] = [data] if kind == Step.FILE else files[data[:-1]]
    return files, commands


@given(st.dictionaries(NAMES, st.binary(max_size=20)), st.sets(NAMES), st.text("a =", max_size=5))
def test_each_program_sees_its_files_and_shares_those_of_the_same_name(inputs, seen, argument):
    shared = {name: data for name, data in inputs.items() if name in seen}
    victim = Program("v", b"\x7fELF1", [argument], inputs)
    attack = Program("a", b"\x7fELF2", [], shared | {"victim": victim.elf})
    files, commands = follow(linux.pack(Job([victim, attack], [], 1), RocketSetup()))
    assert commands == [
        (b"/job/0", [b"/job/0.elf", b"v", argument.encode()]),
        (b"/job/1", [b"/job/1.elf", b"a"]),
    ]
    assert files[b"/job/1/victim"] is files[b"/job/0.elf"] and files[b"/job/1.elf"] == [attack.elf]
    for name, data in inputs.items():
        own, other = (files.get(f"/job/{index}/{name}".encode()) for index in (0, 1))
        assert own == [data] and other is (own if name in seen else None)


@pytest.mark.parametrize(
    ("name", "path"), [("./a", "/job/0/a"), ("/tmp/a", "/tmp/a"), ("/etc/app/a", "/etc/app/a")]
)
def test_an_input_is_where_its_name_leads(name, path):
    job = Job([Program("p", b"\x7fELF", files={name: b"data"})], [], 1)
    assert follow(linux.pack(job, RocketSetup()))[0][path.encode()] == [b"data"]


@pytest.mark.parametrize("name", ["/proc/sys/kernel/x", "//dev/output", "../0.elf", "."])
def test_an_input_cannot_take_the_place_of_the_systems_own_files(name):
    with pytest.raises(RunFailed, match="another `name`"):
        linux.pack(Job([Program("p", b"\x7fELF", files={name: b""})], [], 1), RocketSetup())


def test_an_input_cannot_be_the_folder_of_another():
    with pytest.raises(RunFailed, match="the input a is also a folder"):
        linux.pack(Job([Program("p", b"", files={"a/b": b"", "a": b""})], [], 1), RocketSetup())


def test_clsf_says_when_the_target_cannot_tell_whether_it_acted():
    assert "does not count" in FaseClsf().comment({"context_switches": 4})
    assert FaseClsf().comment({"context_switches": 4, "actions.fase-clsf": 0}) is None


def test_a_job_that_is_too_large_is_refused():
    program = Program("large", b"\x7fELF", files={"input": bytes(17 << 20)})
    with pytest.raises(RunFailed, match=r"have 17\.0 MiB; .* less than 16"):
        linux.pack(Job([program], [], 1), RocketSetup())


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"workload": "embedded", "os": "linux"}, "needs the target fpga or rocket, not model"),
        ({"workload": "embedded", "os": "freebsd", "target": "rocket"}, "linux"),
        (IN_KERNEL | {"target": "rocket"}, "needs `os: linux`"),
        (IN_KERNEL | {"target": "rocket", "os": "linux", "attack": "call-timing"}, "inside"),
    ],
)
def test_a_spec_that_cannot_have_linux_is_refused(spec, reason):
    with pytest.raises(BadInput, match=reason):
        resolve_spec(spec)


def test_a_stored_spec_with_the_small_kernels_footprint_still_runs_on_the_rtl():
    machine = {"preset": "rocket", "kernel": SMALL_KERNEL.model_dump()}
    spec = resolve_spec({"workload": "embedded", "target": "rocket", "machine": machine})
    assert why_unsupported(spec) is None


def test_a_run_that_was_stored_without_the_fields_for_linux_keeps_its_fingerprint():
    spec = resolve_spec({"attack": "prime-probe-l1", "victim": "one-line"})
    stored = spec.as_json()
    del stored["os"], stored["victim"]["in_kernel"], stored["machine"]["kernel"]["thread_lines"]
    assert fingerprint(stored) == fingerprint(spec.as_json())
    assert fingerprint(stored) != fingerprint(stored | {"os": "linux"})


def test_a_failure_gives_only_the_kernels_last_lines():
    frames = wire.Frames()
    frames.streams[wire.CONSOLE] += b"".join(b"line %d\n" % number for number in range(100))
    frames.streams[wire.FAILURE] += b"it panicked"
    with pytest.raises(RunFailed, match=r"(?s)^it panicked; .* said:\n  line 75\n.*line 99$"):
        frames.check()
