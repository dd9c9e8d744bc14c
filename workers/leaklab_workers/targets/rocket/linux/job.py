"""A job as the steps that hardware/rocket/linux/init.c follows."""

import posixpath
import struct
from collections.abc import Iterator
from enum import IntEnum
from pathlib import PurePosixPath

from leaklab.catalogue.defenses.base import RocketSetup
from leaklab.errors import RunFailed
from leaklab_workers.targets.protocol import Job, file_identity
from leaklab_workers.targets.rocket.image import RAM
from leaklab_workers.targets.rocket.linux.boot import JOB, MEMORY_BYTES

MOST_BYTES = RAM + MEMORY_BYTES - JOB - (1 << 16)  # The SBI layer reads the rest, as a seed.
HANG_CYCLES = 50_000_000
HOME = "/job"
RESERVED = (HOME, "/", "/dev", "/init", "/proc")
HEADER = struct.Struct("<4Q")


class Step(IntEnum):
    FOLDER = 0
    FILE = 1
    LINK = 2
    PROGRAM = 3


def pack(job: Job, setup: RocketSetup) -> bytes:
    body = b"".join(
        struct.pack("<IIQ", kind, len(path), len(data)) + _padded(path) + _padded(data)
        for kind, path, data in _steps(job, setup)
    )
    if (size := HEADER.size + len(body)) > MOST_BYTES:
        raise RunFailed(
            f"the programs and their inputs have {size / 2**20:.1f} MiB; under Linux on Rocket "
            f"they must have less than {(MOST_BYTES >> 20) + 1}"
        )
    return HEADER.pack(job.seed, HANG_CYCLES, size, len(job.programs) > 1) + body


def _steps(job: Job, setup: RocketSetup) -> Iterator[tuple[Step, bytes, bytes]]:
    """Each program has a folder of its own. Files that they share are hard links."""
    for name, value in setup.sysctls:
        yield Step.FILE, _words(f"/proc/sys/{name.replace('.', '/')}"), value.encode()
    made: dict[str | bytes, str] = {}
    folders = {PurePosixPath("/"), PurePosixPath("/tmp")}
    for index, program in enumerate(job.programs):
        files = {f"{HOME}/{index}.elf": (program.name, program.elf)}
        files |= {_path(index, name): (name, data) for name, data in program.files.items()}
        needed = {
            up for path in (*files, f"{HOME}/{index}/any") for up in PurePosixPath(path).parents
        }
        if clashes := sorted(files.keys() & map(str, needed | folders)):
            raise RunFailed(f"the input {files[clashes[0]][0]} is also a folder; rename it")
        for folder in sorted(needed - folders):
            yield Step.FOLDER, _words(str(folder)), b""
        folders |= needed
        for path, (name, data) in files.items():
            if (first := made.setdefault(file_identity(name, data), path)) == path:
                yield Step.FILE, _words(path), data
            else:
                yield Step.LINK, _words(path), _words(first)
    for index, program in enumerate(job.programs):
        command = _words(f"{HOME}/{index}.elf", program.name, *program.arguments)
        yield Step.PROGRAM, _words(f"{HOME}/{index}"), command


def _path(index: int, name: str) -> str:
    path = posixpath.normpath(posixpath.join(f"{HOME}/{index}", name))
    is_own = path.startswith(f"{HOME}/{index}/")
    if not is_own and f"/{path.lstrip('/').partition('/')[0]}" in RESERVED:
        raise RunFailed(f"under Linux an input cannot be at {path}; give it another `name`")
    return path


def _words(*words: str) -> bytes:
    return b"".join(word.encode() + b"\0" for word in words)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)
