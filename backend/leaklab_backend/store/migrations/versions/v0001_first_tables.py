"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)
WORDS = sa.ARRAY(sa.Text)


def column(name: str, kind: Any, *details: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *details, nullable=False, **options)


def created() -> sa.Column[Any]:
    return column("created", TIME, server_default=sa.func.now())


def of_run() -> sa.Column[Any]:
    return column("run_id", sa.Uuid, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    _access()
    _runs()
    _machines()


def _access() -> None:
    op.create_table(
        "tokens",
        column("sha256", sa.Text, primary_key=True),
        column("name", sa.Text),
        column("role", sa.Text),
        column("own_programs", sa.Boolean, server_default="false"),
        created(),
        sa.Column("revoked", TIME),
    )
    op.create_table(
        "uploads",
        column("reference", sa.Text, primary_key=True),
        column("data", sa.LargeBinary),
        created(),
    )


def _runs() -> None:
    op.create_table(
        "studies",
        column("id", sa.Uuid, primary_key=True),
        column("name", sa.Text),
        sa.Column("idempotency_key", sa.Text, unique=True),
        column("specs_sha256", sa.Text),
        created(),
    )
    op.create_table(
        "runs",
        column("id", sa.Uuid, primary_key=True),
        column("number", sa.BigInteger, sa.Identity(), unique=True),
        column("study_id", sa.Uuid, sa.ForeignKey("studies.id")),
        column("name", sa.Text),
        column("target", sa.Text),
        sa.Column("host", sa.Text),
        column("needs", WORDS),
        column("labels", WORDS),
        column("priority", sa.Integer),
        column("fresh", sa.Boolean),
        sa.Column("owner", sa.Text),
        sa.Column("revision", sa.Text),
        column("spec", sa.JSON),
        column("state", sa.Text),
        column("stage", sa.Text),
        column("progress", sa.Double),
        column("attempts", sa.Integer),
        sa.Column("lease", sa.Uuid),
        sa.Column("lease_ends", TIME),
        sa.Column("worker", sa.Text),
        sa.Column("help_wanted", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("exit_status", sa.Integer),
        sa.Column("result", sa.JSON),
        created(),
        sa.Column("started", TIME),
        sa.Column("finished", TIME),
    )
    op.create_index("runs_by_state", "runs", ["state", "number"])
    op.create_index("runs_by_study", "runs", ["study_id", "number"])
    op.create_index("runs_by_name", "runs", ["name", "number"])
    # A list of pending entries would have to be read whole by every search.
    direct = {"fastupdate": "off"}
    op.create_index(
        "runs_by_label", "runs", ["labels"], postgresql_using="gin", postgresql_with=direct
    )
    op.create_index(
        "runs_in_line",
        "runs",
        [sa.text("priority DESC"), "number"],
        postgresql_where=sa.text("state = 'queued'"),
    )
    op.create_table(
        "artifacts",
        of_run(),
        column("kind", sa.Text, primary_key=True),
        column("data", sa.LargeBinary),
    )
    op.create_table(
        "run_lines",
        of_run(),
        column("number", sa.BigInteger, sa.Identity(), primary_key=True),
        column("time", TIME),
        column("text", sa.Text),
    )
    op.create_table(
        "shared_jobs",
        column("key", sa.Text, primary_key=True),
        column("lease", sa.Uuid),
        column("worker", sa.Text),
        sa.Column("outcome", sa.LargeBinary),
        created(),
        prefixes=["UNLOGGED"],
    )
    for table, name in (("artifacts", "data"), ("shared_jobs", "outcome")):  # Compressed already.
        op.execute(f"ALTER TABLE {table} ALTER {name} SET STORAGE EXTERNAL")


def _machines() -> None:
    op.create_table(
        "holds",
        column("lease", sa.Uuid, primary_key=True),
        column("resource", sa.Text, primary_key=True),
        column("exclusive", sa.Boolean),
        column("worker", sa.Text),
        column("ends", TIME),
    )
    op.create_table(
        "workers",
        column("name", sa.Text, primary_key=True),
        column("machine", sa.Text),
        column("offers", WORDS),
        column("slots", sa.Integer),
        column("draining", sa.Boolean, server_default="false"),
        column("seen", TIME),
    )
    op.create_table(
        "hosts",
        column("name", sa.Text, primary_key=True),
        column("address", sa.Text),
        column("port", sa.Integer),
        sa.Column("user", sa.Text),
        sa.Column("key", sa.Text),
        sa.Column("cores", sa.Text),
        column("machine", sa.Text),
        sa.Column("abilities", sa.JSON),
    )
