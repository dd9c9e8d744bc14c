"""The commands that build another project's tree. One that fails raises, with its last words."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from leaklab.errors import RunFailed
from leaklab_workers.processes.child import run_child

SECONDS = 2 * 3600

Poll = Callable[[int], None] | None


def build_step(project: str, command: Sequence[str | Path], tree: Path, poll: Poll) -> None:
    # Without the flags of any `make` that started this process.
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    done = run_child(command, seconds=SECONDS, cwd=tree, env=env, poll=poll)
    if done.status != 0:
        cause = done.stderr[-2000:] or done.stdout.decode(errors="replace")[-2000:]
        raise RunFailed(f"cannot build {project}; {command[0]} failed:\n{cause}")


def apply_patch(project: str, patch: Path, tree: Path, poll: Poll) -> None:
    build_step(project, ["patch", "-p1", "--batch", "--forward", "--input", patch], tree, poll)


def run_make(project: str, arguments: Sequence[str], tree: Path, poll: Poll) -> None:
    build_step(project, ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", *arguments], tree, poll)
