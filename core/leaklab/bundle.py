"""A bundle: results with all that is needed to check and rerun them, as a folder or a zip of it.

leaklab-bundle.json     the format, the number of runs, and each file's checksum
runs/N/result.json      with the resolved spec and the provenance
runs/N/views.json       what the figures draw
runs/N/arrays.npz       raw observations, inputs and secrets
files/SHA256            programs and input files
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from leaklab.errors import BadInput
from leaklab.record import Record
from leaklab.result import FORMAT, Result, Views
from leaklab.text import read_bytes

MANIFEST = "leaklab-bundle.json"
VIEWS = TypeAdapter(Views)
DAMAGE = (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError)


class Manifest(BaseModel):
    format: int = FORMAT
    runs: int = 0
    sha256: dict[str, str] = {}


def write_bundle(records: Iterable[Record], write: Callable[[str, bytes], object]) -> None:
    """Passes each member to `write`, the manifest last. It holds one record at a time."""
    manifest = Manifest()
    for record in records:
        arrays = io.BytesIO()
        np.savez_compressed(arrays, allow_pickle=False, **record.arrays)
        members = {
            f"runs/{manifest.runs}/result.json": record.result.model_dump_json(indent=2).encode(),
            f"runs/{manifest.runs}/views.json": VIEWS.dump_json(record.views),
            f"runs/{manifest.runs}/arrays.npz": arrays.getvalue(),
        } | {f"files/{name.removeprefix('sha256:')}": data for name, data in record.files.items()}
        manifest.runs += 1
        for name, data in members.items():
            if name not in manifest.sha256:
                manifest.sha256[name] = hashlib.sha256(data).hexdigest()
                write(name, data)
    write(MANIFEST, manifest.model_dump_json(indent=2).encode())


def archive(records: Iterable[Record]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        write_bundle(records, zipped.writestr)
    return buffer.getvalue()


def read_bundle(path: Path) -> list[Record]:
    """From a folder or an archive. A damaged bundle is refused whole."""
    try:
        if path.is_dir():
            return _read(lambda name: (path / name).read_bytes())
        with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as zipped:
            # An archive that was made of the folder has the folder's name before every member's.
            manifests = [name for name in zipped.namelist() if Path(name).name == MANIFEST]
            top = min(manifests, key=len, default=MANIFEST).removesuffix(MANIFEST)
            return _read(lambda name: zipped.read(top + name))
    except DAMAGE as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise BadInput(f"{path}: this is not a whole leaklab bundle: {cause}") from error


def _read(read: Callable[[str], bytes]) -> list[Record]:
    listed = read(MANIFEST)
    manifest = Manifest.model_validate_json(listed)
    if manifest.format > FORMAT:
        raise ValueError(f"its format, {manifest.format}, needs a newer leaklab")
    if json.loads(listed).keys() < Manifest.model_fields.keys() or manifest.runs < 1:
        raise ValueError(f"{MANIFEST} is incomplete")
    members = {}
    for name, checksum in manifest.sha256.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError(f"{name} lies outside it")
        members[name] = read(name)
        if hashlib.sha256(members[name]).hexdigest() != checksum:
            raise ValueError(f"{name} does not match its checksum")
    files = {
        name.replace("files/", "sha256:"): data
        for name, data in members.items()
        if name.startswith("files/")
    }
    return [
        Record(
            Result.model_validate_json(members[f"runs/{index}/result.json"]),
            VIEWS.validate_json(members[f"runs/{index}/views.json"]),
            dict(np.load(io.BytesIO(members[f"runs/{index}/arrays.npz"]))),
            files,
        )
        for index in range(manifest.runs)
    ]
