"""One long-running child process."""

import contextlib
import ctypes
import os
import pwd
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leaklab.errors import RunFailed

PR_SET_PDEATHSIG = 1
START_SECONDS = 120
STOP_SECONDS = 10

libc = ctypes.CDLL(None)


@dataclass
class Service:
    name: str
    command: Sequence[str | Path]
    log: Path
    env: Mapping[str, str] | None = None
    user: pwd.struct_passwd | None = None
    descriptors: Sequence[int] = ()
    stop_signal: signal.Signals = signal.SIGTERM
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _asked: bool = field(default=False, init=False)

    def start(self) -> None:
        """Only from the main thread: the child is stopped when the thread that started it ends."""
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self.command,
                env=self.env,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=self.descriptors,
                start_new_session=True,
                user=self.user.pw_uid if self.user else None,
                group=self.user.pw_gid if self.user else None,
                extra_groups=[] if self.user else None,
                # So that even a supervisor that is killed outright leaves nothing behind.
                preexec_fn=lambda: libc.prctl(PR_SET_PDEATHSIG, int(self.stop_signal)),
            )

    @property
    def pid(self) -> int:
        return self._process.pid if self._process else 0

    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll() if self._process else 0

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self.status() is not None or time.monotonic() > deadline:
                last = "\n".join(self.log.read_text(errors="replace").splitlines()[-5:])
                raise RunFailed(f"{self.name} did not start; {self.log} ends:\n{last}")
            time.sleep(0.05)

    def ask_to_stop(self) -> None:
        if self._process and not self._asked:
            self._asked = True
            self._process.send_signal(self.stop_signal)

    def stop(self) -> None:
        if self._process and self.status() is None:
            self.ask_to_stop()
            try:
                self._process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
