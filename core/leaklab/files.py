"""Users' programs and input files. A resolved spec names each by its hash, never by a path."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from leaklab.errors import BadInput
from leaklab.text import read_bytes
from leaklab.values import Text

REFERENCE = re.compile(r"(?:sha256:)?([0-9a-f]{64})")
MOST_BYTES = 64 << 20


def reference_to(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


class Files:
    """The files that some specs name.

    Paths are read relative to `folder`; with none, as on the server, they are refused.
    `fetch` finds a file by its reference.
    """

    def __init__(
        self, folder: Path | None = None, fetch: Callable[[str], bytes | None] = lambda _: None
    ) -> None:
        self._folder = folder
        self._fetch = fetch
        self.held: dict[str, bytes] = {}

    def add(self, name: str) -> str:
        if hashed := REFERENCE.fullmatch(name.lower()):
            return "sha256:" + hashed[1]
        if self._folder is None:
            raise BadInput(
                f'"{name}" is a path; upload the file to /api/v1/programs and give its hash, '
                "as `leaklab submit` does"
            )
        path = self._folder / Path(name).expanduser()
        if path.exists() and (not path.is_file() or path.stat().st_size > MOST_BYTES):
            raise BadInput(f"{path}: expected a file of at most {MOST_BYTES >> 20} MiB")
        data = read_bytes(path)
        self.held[reference := reference_to(data)] = data
        return reference

    def __getitem__(self, reference: str) -> bytes:
        if reference not in self.held:
            if (data := self._fetch(reference)) is None:
                raise BadInput(f"no file with the hash {reference} is known here")
            self.held[reference] = data
        return self.held[reference]


def _file(name: str, info: ValidationInfo) -> str:
    files = info.context
    assert isinstance(files, Files)
    try:
        files[reference := files.add(name)]
    except BadInput as problem:
        raise ValueError(str(problem)) from problem
    return reference


File = Annotated[Text, AfterValidator(_file)]
