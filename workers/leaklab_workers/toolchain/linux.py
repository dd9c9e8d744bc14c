"""Builds a small patched Linux from the distribution's source, once for each patch and config."""

import hashlib
import os
import platform
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from leaklab.errors import RunFailed
from leaklab.support.paths import cache_folder
from leaklab_workers.processes.child import require_all
from leaklab_workers.processes.scratch import scratch_folder
from leaklab_workers.toolchain.steps import Poll, apply_patch, build_step, run_make

SOURCE = "/usr/src/linux-source-6.12.tar.xz"
TOOLS = {"make": "make", "patch": "patch", "flex": "flex", "bison": "bison", "bc": "bc"}
TOOLS |= {"gcc": "gcc", "xz": "xz-utils"}
OBJTOOL = {"/usr/include/gelf.h": "libelf-dev"}


@dataclass(frozen=True)
class Architecture:
    kernel_name: str
    image: str


ARCHITECTURES = {
    "x86_64": Architecture("x86_64", "arch/x86/boot/bzImage"),
    "aarch64": Architecture("arm64", "arch/arm64/boot/Image"),
    "riscv64": Architecture("riscv", "arch/riscv/boot/Image"),
}


def source_needs() -> dict[str, str]:
    return {} if os.environ.get("LEAKLAB_LINUX") else {SOURCE: "linux-source-6.12"}


def source_archive() -> Path:
    path = Path(os.environ.get("LEAKLAB_LINUX") or SOURCE)
    if not path.is_file():
        raise RunFailed("apt-get install linux-source-6.12, or name its archive in LEAKLAB_LINUX")
    return path


def unpack(patch: Path | None, tree: Path, poll: Poll = None, *, whole: bool = True) -> None:
    """Unless `whole`, only the files that the patch changes, and the checker of patches."""
    changed = re.findall(r"(?m)^--- a/(\S+)", patch.read_text()) if patch else []
    members = ["--wildcards", "--no-wildcards-match-slash", "*/scripts"]
    members += [f"*/{name}" for name in changed]
    tar: list[str | Path] = [
        "tar",
        "xf",
        source_archive(),
        "--strip-components=1",
        *([] if whole else members),
    ]
    build_step("Linux", tar, tree, poll)
    if patch:
        apply_patch("Linux", patch, tree, poll)


def needs(architecture: str) -> dict[str, str]:
    """What a build takes, each with its Debian package."""
    compiler = _prefix(architecture)
    own = {f"{compiler}gcc": f"gcc-{compiler}".replace("_", "-").rstrip("-")}
    return TOOLS | own | (OBJTOOL if architecture == "x86_64" else {})


def _prefix(architecture: str) -> str:
    return "" if architecture == platform.machine() else f"{architecture}-linux-gnu-"


def make(tree: Path, architecture: str, *goals: str, poll: Poll = None) -> None:
    prefix = _prefix(architecture)
    require_all(needs(architecture))
    settings = [f"ARCH={ARCHITECTURES[architecture].kernel_name}", f"CROSS_COMPILE={prefix}"]
    settings += ["KBUILD_BUILD_USER=leaklab", "KBUILD_BUILD_HOST=leaklab"]
    settings += ["KBUILD_BUILD_TIMESTAMP=1970-01-01"]  # So that equal sources give an equal image.
    run_make("Linux", [*settings, *goals], tree, poll)


def build(
    architecture: str,
    patch: Path | None,
    configs: Sequence[Path],
    poll: Poll = None,
    *,
    modules: Sequence[Path] = (),
    as_elf: bool = False,
) -> Path:
    """A folder with the kernel's `image`, its `gen_init_cpio`, and a `.ko` for each module.

    Each of `modules` is a folder with a Kbuild, or with headers that one of those includes.
    """
    digest = hashlib.sha256(str(source_archive().stat().st_size).encode())
    sources = [path for folder in modules for path in _module_sources(folder)]
    digest.update(b"".join(path.read_bytes() for path in (patch, *configs, *sources) if path))
    digest.update(b"elf" * as_elf)
    built = cache_folder() / "linux" / f"{architecture}-{digest.hexdigest()[:20]}"
    built.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{built}.lock"), scratch_folder(built.parent) as work:
        if built.exists():
            return built
        tree, image = work, Path("vmlinux" if as_elf else ARCHITECTURES[architecture].image)
        unpack(patch, tree, poll)
        make(tree, architecture, "tinyconfig", poll=poll)
        with (tree / ".config").open("a") as config:
            config.writelines(path.read_text() for path in configs)
        make(tree, architecture, "olddefconfig", poll=poll)
        make(tree, architecture, image.name, poll=poll)
        (kept := tree / "kept").mkdir()
        shutil.copy(tree / image, kept / "image")
        shutil.copy(tree / "usr" / "gen_init_cpio", kept)
        for module in _build_modules(modules, tree, architecture, poll) if modules else ():
            shutil.copy(module, kept)
        return kept.rename(built)


def _module_sources(folder: Path) -> list[Path]:
    """Without what a build in that folder has left there."""
    found = [*folder.glob("Kbuild"), *folder.glob("*.[ch]")]
    return sorted(path for path in found if not path.name.endswith(".mod.c"))


def _build_modules(
    folders: Sequence[Path], tree: Path, architecture: str, poll: Poll
) -> list[Path]:
    make(tree, architecture, "modules", poll=poll)
    root = Path(os.path.commonpath([folder.parent for folder in folders]))
    for folder in folders:
        (copy := tree / "outside" / folder.relative_to(root)).mkdir(parents=True)
        for path in _module_sources(folder):
            shutil.copy(path, copy)
    for kbuild in (tree / "outside").rglob("Kbuild"):
        make(tree, architecture, f"M={kbuild.parent.resolve()}", "modules", poll=poll)
    return list((tree / "outside").rglob("*.ko"))
