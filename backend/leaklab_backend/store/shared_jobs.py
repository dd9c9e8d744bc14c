"""Deterministic simulations, each computed once by whichever worker first takes its key."""

import uuid
from collections.abc import Sequence

from sqlalchemy import delete, exists, func, select, text
from sqlalchemy.orm import Session

from leaklab_backend.store.tables import Hold, SharedJob

TAKE = text("""
    INSERT INTO shared_jobs AS job (key, lease, worker) VALUES (:key, :lease, :worker)
    ON CONFLICT (key) DO UPDATE SET lease = excluded.lease, worker = excluded.worker
    WHERE job.outcome IS NULL AND (job.lease = excluded.lease OR NOT EXISTS (
        SELECT FROM holds WHERE holds.lease = job.lease AND ends > clock_timestamp()))
    RETURNING key""")
STORE = text("UPDATE shared_jobs SET outcome = :outcome WHERE key = :key AND outcome IS NULL")


def finished(session: Session, keys: Sequence[str]) -> dict[str, tuple[str, bytes]]:
    """By key, the worker that computed it and the outcome."""
    found = select(SharedJob.key, SharedJob.worker, SharedJob.outcome)
    rows = session.execute(found.where(SharedJob.key.in_(keys), SharedJob.outcome.is_not(None)))
    return {key: (worker, outcome) for key, worker, outcome in rows if outcome}


def take(session: Session, key: str, lease: uuid.UUID, worker: str) -> bool:
    """Whether nobody had finished it, and nobody else who is alive was computing it."""
    return session.scalar(TAKE, {"key": key, "lease": lease, "worker": worker}) is not None


def store(session: Session, key: str, outcome: bytes) -> None:
    session.execute(STORE, {"key": key, "outcome": outcome})


def abandon(session: Session, key: str, lease: uuid.UUID) -> None:
    mine = (SharedJob.key == key, SharedJob.lease == lease, SharedJob.outcome.is_(None))
    session.execute(delete(SharedJob).where(*mine))


def trim(session: Session, most_bytes: float) -> None:
    """Keeps the newest."""
    size = func.coalesce(func.octet_length(SharedJob.outcome), 0) + 200
    newer = func.sum(size).over(order_by=(SharedJob.created.desc(), SharedJob.key))
    sums = select(SharedJob.key, newer.label("total")).subquery()
    old = select(sums.c.key).where(sums.c.total > most_bytes)
    in_use = exists().where(Hold.lease == SharedJob.lease)
    session.execute(delete(SharedJob).where(SharedJob.key.in_(old), ~in_use))
