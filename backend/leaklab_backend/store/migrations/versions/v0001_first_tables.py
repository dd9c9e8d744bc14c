"""The first tables."""

from datetime import datetime

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def created() -> sa.Column[datetime]:
    return sa.Column("created", TIME, server_default=sa.func.now(), nullable=False)


def upgrade() -> None:
    op.create_table(
        "tokens",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        created(),
    )
    op.create_table(
        "uploads",
        sa.Column("reference", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
        created(),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text, unique=True),
        sa.Column("specs_sha256", sa.Text, nullable=False),
        created(),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("number", sa.BigInteger, sa.Identity(), nullable=False, unique=True),
        sa.Column("study_id", sa.Uuid, sa.ForeignKey("studies.id"), nullable=False, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("lease", sa.Uuid),
        sa.Column("lease_ends", TIME),
        sa.Column("worker", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("exit_status", sa.Integer),
        sa.Column("result", sa.JSON),
        created(),
        sa.Column("started", TIME),
        sa.Column("finished", TIME),
    )
    op.create_index("runs_by_state", "runs", ["state", "number"])
    op.create_table(
        "artifacts",
        sa.Column(
            "run_id", sa.Uuid, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("offers", sa.JSON, nullable=False),
        sa.Column("seen", TIME, nullable=False),
    )
