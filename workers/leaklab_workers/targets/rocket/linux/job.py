"""A job as the steps that hardware/rocket/linux/init.c follows."""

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
    made: dict[str | bytes, bytes] = {}
    for index, program in enumerate(job.programs):
        files = {f"/{index}/{name}": (name, data) for name, data in program.files.items()}
        folders = {folder for path in files for folder in PurePosixPath(path).parents[:-1]}
        for folder in sorted(folders | {PurePosixPath(f"/{index}")}):
            yield Step.FOLDER, _words(str(folder)), b""
        for path, (name, data) in ({f"/{index}.elf": (program.name, program.elf)} | files).items():
            first = made.setdefault(file_identity(name, data), _words(path))
            kind, given = (Step.FILE, data) if first == _words(path) else (Step.LINK, first)
            yield kind, _words(path), given
    for index, program in enumerate(job.programs):
        command = _words(f"/{index}.elf", program.name, *program.arguments)
        yield Step.PROGRAM, _words(f"/{index}"), command


def _words(*words: str) -> bytes:
    return b"".join(word.encode() + b"\0" for word in words)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)
