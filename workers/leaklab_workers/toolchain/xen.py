"""Builds a patched Xen from the distribution's source, once for each patch and config."""

import hashlib
import platform
import re
import shutil
from pathlib import Path

from filelock import FileLock

from leaklab.errors import RunFailed
from leaklab.support.paths import cache_folder
from leaklab_workers.processes.child import require_all
from leaklab_workers.processes.scratch import scratch_folder
from leaklab_workers.toolchain.sources import source_tree
from leaklab_workers.toolchain.steps import Poll, apply_patch, run_make

TOOLS = {name: name for name in ("make", "patch", "flex", "bison", "gcc", "python3")}


def version(tree: Path) -> str:
    """As `4.17`."""
    makefile = tree / "xen" / "Makefile"
    text = makefile.read_text() if makefile.is_file() else ""
    return ".".join(re.findall(r"(?m)^export XEN_(?:SUB)?VERSION *= *(\d+)", text))


def unpack(patch: Path, tree: Path, poll: Poll = None) -> None:
    source = source_tree("xen")
    wanted = re.search(r"is for Xen (\d+\.\d+)", patch.read_text())
    if wanted and version(source) != wanted[1]:
        raise RunFailed(
            f"{patch.name} is for Xen {wanted[1]}, but {source} holds {version(source) or 'none'}; "
            "unpack that version's source, and name the folder in LEAKLAB_XEN"
        )
    shutil.copytree(source, tree, symlinks=True, dirs_exist_ok=True)
    apply_patch("Xen", patch, tree, poll)


def build(patch: Path, config: Path, poll: Poll = None) -> Path:
    """A folder with the hypervisor's `image`."""
    if platform.machine() != "x86_64":
        raise RunFailed("Xen is built only on an x86-64 machine")
    source = source_tree("xen")
    named = [patch, config, source / "xen" / "Makefile", source / "debian" / "changelog"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in named if path.is_file()))
    built = cache_folder() / "xen" / f"xen-{version(source)}-{digest.hexdigest()[:20]}"
    built.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{built}.lock"), scratch_folder(built.parent) as tree:
        if built.exists():
            return built
        require_all(TOOLS)
        unpack(patch, tree, poll)
        shutil.copy(config, tree / "xen" / ".config")
        for goal in ("olddefconfig", "build"):
            run_make(
                "Xen", ["XEN_WHOAMI=leaklab", "XEN_BUILD_HOST=leaklab", goal], tree / "xen", poll
            )
        (kept := tree / "kept").mkdir()
        shutil.copy(tree / "xen" / "xen", kept / "image")
        return kept.rename(built)
