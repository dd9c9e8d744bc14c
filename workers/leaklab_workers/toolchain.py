"""Cross-compiles leaklab's C with the pinned `zig cc`, into the user's cache folder."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from leaklab.catalogue.entry import Sources
from leaklab.errors import RunFailed
from leaklab.paths import cache_folder, data_folder
from leaklab_workers.child import GIB, run_child
from leaklab_workers.sources import source_tree

COMMON_INCLUDES = "experiments/include"
# No debug information and no symbols: they would hold this machine's paths, and so change hashes.
FLAGS = ("-std=gnu11", "-O2", "-g0", "-s", "-fno-sanitize=all", "-Wall")
KINDS = {
    "static": ("linux-musl", "-static"),
    "shared": ("linux-gnu", "-shared"),
    "bare": (
        "freestanding-none",
        "-nostdlib",
        "-ffreestanding",
        "-mcmodel=medany",
        "-fomit-frame-pointer",
    ),
}
CPUS = {"riscv64": "baseline_rv64", "x86_64": "baseline", "aarch64": "baseline"}


def compiler_version() -> str:
    return f"zig {metadata.version('ziglang')}"


def zig() -> Path:
    return Path(str(metadata.distribution("ziglang").locate_file("ziglang/zig")))


def is_warm(architecture: str) -> bool:
    """Whether the C library is built. That takes about a minute, once for each architecture."""
    return any(_programs(architecture).glob("*.elf"))


def stage(architecture: str) -> str:
    """What to tell a user who waits for a build."""
    if is_warm(architecture):
        return "building the programs"
    return "building the C library (once; about a minute)"


def build(sources: Sources, architecture: str, poll: Callable[[int], None] | None = None) -> Path:
    """A static Linux program, which is built only if these very sources never were."""
    root = data_folder()
    files = [path for pattern in sources.files for path in _matches(root, pattern)]
    includes = [root / folder for folder in (COMMON_INCLUDES, *sources.includes)]
    includes += [source_tree(package) / folder for package, folder in sources.libraries]
    fingerprint = hashlib.sha256(repr((compiler_version(), FLAGS, KINDS, sources)).encode())
    for folder in [*includes, *(path.parent for path in files)]:
        fingerprint.update(_folder_digest(folder))
    files += [
        path
        for pattern in sources.library_files
        for path in _matches(source_tree(sources.libraries[0][0]), pattern)
    ]
    program = _programs(architecture) / f"{files[0].stem}-{fingerprint.hexdigest()[:20]}.elf"
    if program.exists():
        return program

    try:
        program.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RunFailed(f"cannot write to {cache_folder()}; set LEAKLAB_CACHE") from error
    with FileLock(program.parent / "lock"), tempfile.TemporaryDirectory(dir=program.parent) as work:
        if program.exists():
            return program
        system, *linking = KINDS[sources.kind]
        target = ["-target", f"{architecture}-{system}", f"-mcpu={CPUS[architecture]}", *linking]
        built = run_child(
            [
                zig(),
                "cc",
                *target,
                *FLAGS,
                *sources.flags,
                *(f"-I{i}" for i in includes),
                *(f"-Wl,-T,{file}" if file.suffix == ".ld" else file for file in files),
                "-o",
                "program",
            ],
            seconds=1200,
            memory_bytes=64 * GIB,  # Of address space, which zig reserves freely.
            cwd=Path(work),
            env=os.environ | _zig_caches(),
            poll=poll,
        )
        if built.status != 0:
            raise RunFailed(f"cannot compile {files[0].name}:\n{built.stderr[-2000:]}")
        (Path(work) / "program").replace(program)
    return program


def _matches(root: Path, pattern: str) -> list[Path]:
    path = root / pattern
    if not (found := sorted(path.parent.glob(path.name))):
        raise RunFailed(f"{path} is missing; reinstall leaklab")
    return found


def _programs(architecture: str) -> Path:
    return cache_folder() / "programs" / architecture


def _zig_caches() -> dict[str, str]:
    folder = str(cache_folder() / "zig")
    return {"ZIG_GLOBAL_CACHE_DIR": folder, "ZIG_LOCAL_CACHE_DIR": folder}


@functools.cache
def _folder_digest(folder: Path) -> bytes:
    """Of the C files too, because a victim may include a library's."""
    paths = sorted(folder.rglob("*"))
    paths = [path for path in paths if path.suffix in (".c", ".h", ".S", ".ld")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()
