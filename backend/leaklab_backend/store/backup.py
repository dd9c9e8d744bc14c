"""Backups, by PostgreSQL's own tools. One is consistent even while the lab works."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from sqlalchemy import exists, make_url, text

from leaklab.errors import BadInput, RunFailed
from leaklab_backend.store.database import connect, migrate
from leaklab_backend.store.tables import Base, Run

PASSING = ("holds", "workers", "shared_jobs")


def back_up(url: str, file: Path) -> None:
    """The file appears only once it is whole, and only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".leaklab-") as folder:
        (draft := Path(folder, "backup")).touch(0o600)
        skipped = [f"--exclude-table-data={table}" for table in PASSING]
        _call(url, "pg_dump", "--format=custom", "--no-owner", *skipped, f"--file={draft}")
        draft.replace(file)


def restore(url: str, file: Path) -> None:
    """Into a database that has no runs, wholly or not at all. Then it is upgraded."""
    migrate(url)
    with connect(url, pooled=False)() as session:
        if session.scalar(exists(Run).select()):
            raise BadInput("this database holds runs, which would be lost; restore into a new one")
    with tempfile.NamedTemporaryFile(suffix=".sql") as script:
        try:
            unpack = ("--no-owner", "--no-acl", f"--file={script.name}", str(file.absolute()))
            _call(url, "pg_restore", *unpack)
        except RunFailed as error:
            raise BadInput(f"{file}: this is not a whole backup: {error}") from error
        tables = ", ".join([*Base.metadata.tables, "alembic_version"])
        steps = (f"--command=DROP TABLE {tables}", f"--file={script.name}")
        check = "--command=SELECT FROM public.runs, public.alembic_version LIMIT 0"
        _call(url, "psql", "-qX", "--single-transaction", "--set=ON_ERROR_STOP=1", *steps, check)
    migrate(url)


def _call(url: str, tool: str, *arguments: str) -> None:
    with connect(url, pooled=False)() as session:
        version = int(session.execute(text("SHOW server_version_num")).scalar_one()) // 10_000
    program = shutil.which(f"/usr/lib/postgresql/{version}/bin/{tool}") or shutil.which(tool)
    if not program:
        raise RunFailed(f"{tool} is missing; apt-get install postgresql-client-{version}")
    # The password goes by the environment, which other users cannot read.
    address = make_url(url).set(drivername="postgresql")
    env = os.environ | ({"PGPASSWORD": address.password} if address.password else {})
    database = address._replace(password=None).render_as_string()
    named = [] if tool == "pg_restore" else ["--no-password", f"--dbname={database}"]
    done = subprocess.run(
        [program, *named, *arguments], env=env, capture_output=True, text=True, errors="replace"
    )
    if done.returncode != 0:
        raise RunFailed(done.stderr.strip()[-500:])
