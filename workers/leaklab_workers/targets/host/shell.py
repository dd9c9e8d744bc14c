"""Runs a shell script on the host."""

import os
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from leaklab.errors import BadInput, RunFailed
from leaklab_workers.child import Finished, run_child

SSH_FAILED = 255
SSH_OPTIONS = ("-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=10")


@dataclass(frozen=True)
class Shell:
    """The environment names the host, never a spec: who may queue a run may not aim it."""

    destination: str | None
    ssh: list[str]

    @classmethod
    def from_environment(cls) -> "Shell":
        try:
            ssh = shlex.split(os.environ.get("LEAKLAB_SSH") or "ssh")
        except ValueError as error:
            raise BadInput(f"LEAKLAB_SSH is not a command: {error}") from error
        return cls(os.environ.get("LEAKLAB_HOST") or None, ssh)

    def run(
        self,
        script: str,
        seconds: float,
        stdin: bytes = b"",
        poll: Callable[[int], None] | None = None,
    ) -> Finished:
        command = ["sh", "-c", script]
        if self.destination:
            command = [*self.ssh, *SSH_OPTIONS, "--", self.destination, shlex.join(command)]
        # A local script that is killed cannot remove its own files.
        with tempfile.TemporaryDirectory(prefix="leaklab-") as scratch:
            env = os.environ | {"TMPDIR": scratch}
            done = run_child(command, seconds=seconds, stdin=stdin, env=env, poll=poll)
        if done.status == 0:
            return done
        cause = done.stderr.strip()[-500:] or f"status {done.status}"
        if self.destination and done.status == SSH_FAILED:
            raise RunFailed(f"cannot reach the host {self.destination}: {cause}")
        raise RunFailed(f"a command failed on the host: {cause}")
