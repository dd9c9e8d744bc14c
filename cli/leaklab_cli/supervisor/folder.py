"""A platform's data folder: its database, logs, token and private passwords."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from leaklab.errors import BadInput, RunFailed


class DataFolder:
    def __init__(self, path: Path | None) -> None:
        self.path = (path or platformdirs.user_data_path("leaklab")).absolute()
        self.token = self.path / "token"
        self._addresses = self.path / "addresses.json"

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.path / "logs").mkdir(mode=0o700, exist_ok=True)
            held = FileLock(self.path / "lock").acquire(timeout=0)
        except Timeout as error:
            raise RunFailed(f"another `leaklab up` is using {self.path}") from error
        except OSError as error:
            raise BadInput(f"cannot use {self.path} for data: {error.strerror}") from error
        with held:
            try:
                yield
            finally:
                self._addresses.unlink(missing_ok=True)

    def log(self, name: str) -> Path:
        return self.path / "logs" / f"{name}.log"

    def password(self) -> str:
        """Of the private servers, which other users of this machine could otherwise reach."""
        path = self.path / "password"
        if not path.exists():
            write_private(path, secrets.token_hex(24))
        return path.read_text().strip()

    def publish_addresses(self, addresses: Mapping[str, str]) -> None:
        write_private(self._addresses, json.dumps(addresses))

    def running_addresses(self) -> dict[str, str]:
        try:
            with (
                FileLock(self.path / "lock", timeout=0)
                if self._addresses.exists()
                else contextlib.nullcontext()
            ):
                return {}  # Any addresses are those of an `up` that was killed.
        except Timeout:
            return dict(json.loads(self._addresses.read_text()))
        except OSError:
            return {}

    def export_addresses(self, override: bool) -> None:
        """Puts a running platform's addresses into the environment."""
        if not (addresses := self.running_addresses()) and override:
            raise BadInput(f"no `leaklab up` of yours is using {self.path}")
        os.environ.update({k: v for k, v in addresses.items() if override or k not in os.environ})


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and never readable by others, even for a moment."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600, exist_ok=False)
    draft.write_text(text)
    draft.replace(path)
