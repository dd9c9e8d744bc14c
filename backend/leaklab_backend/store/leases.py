"""A run has one holder at a time, and commits once. Every time here is the database's."""

import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, case, func, select, update
from sqlalchemy.orm import Session

from leaklab.bundle import VIEWS
from leaklab.errors import Interrupted, LeaklabError
from leaklab.record import Record
from leaklab_backend.store.tables import Artifact, Run

RELEASED = {"lease": None, "lease_ends": None}


@dataclass(frozen=True)
class Lease:
    run_id: uuid.UUID
    token: uuid.UUID
    spec: dict[str, Any]


def claim(session: Session, worker: str, targets: Sequence[str], seconds: float) -> Lease | None:
    """Takes the oldest queued run that this worker can serve."""
    run = session.scalar(
        select(Run)
        .where(Run.state == "queued", Run.target.in_(targets))
        .order_by(Run.number)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    if run is None:
        return None
    lease = Lease(run.id, uuid.uuid4(), run.spec)
    session.execute(
        update(Run)
        .where(Run.id == run.id)
        .values(
            state="running",
            lease=lease.token,
            lease_ends=_after(seconds),
            worker=worker,
            attempts=Run.attempts + 1,
            started=func.now(),
            stage="starting",
            progress=0,
        )
    )
    return lease


def renew(session: Session, lease: Lease, seconds: float, stage: str, progress: float) -> bool:
    return _if_held(session, lease, lease_ends=_after(seconds), stage=stage, progress=progress)


def commit(session: Session, lease: Lease, record: Record, bundle: bytes) -> bool:
    result = record.result.model_dump(mode="json")
    done = {"state": "done", "stage": "", "progress": 1, "error": None, "finished": func.now()}
    if held := _if_held(session, lease, result=result, **done, **RELEASED):
        views = zlib.compress(VIEWS.dump_json(record.views))
        session.add(Artifact(run_id=lease.run_id, kind="views", data=views))
        session.add(Artifact(run_id=lease.run_id, kind="bundle", data=bundle))
    return held


def fail(session: Session, lease: Lease, error: LeaklabError, most_attempts: int) -> bool:
    """Only a fault of the infrastructure is tried again."""
    allowed = most_attempts if isinstance(error, Interrupted) else 0
    return _if_held(session, lease, **_failure(error, allowed))


def give_back(session: Session, lease: Lease) -> bool:
    """For a worker that is told to stop. It does not count as an attempt."""
    return _if_held(session, lease, state="queued", attempts=Run.attempts - 1, **RELEASED)


def requeue_expired(session: Session, most_attempts: int) -> None:
    error = Interrupted("its worker stopped answering, and may have been killed for memory")
    expired = update(Run).where(Run.state == "running", Run.lease_ends < func.clock_timestamp())
    session.execute(expired.values(_failure(error, most_attempts)))


def _failure(error: LeaklabError, most_attempts: int) -> dict[str, Any]:
    again = Run.attempts < most_attempts
    return RELEASED | {
        "state": case((again, "queued"), else_="failed"),
        "finished": case((again, None), else_=func.now()),
        "exit_status": case((again, None), else_=error.exit_status),
        # A guest's last words are part of the message, and PostgreSQL's text cannot hold a NUL.
        "error": str(error).replace("\0", "\ufffd"),
    }


def _after(seconds: float) -> ColumnElement[Any]:
    return func.clock_timestamp() + timedelta(seconds=seconds)


def _if_held(session: Session, lease: Lease, /, **values: Any) -> bool:
    held = update(Run).where(Run.id == lease.run_id, Run.lease == lease.token)
    return session.scalar(held.values(values).returning(Run.id)) is not None
