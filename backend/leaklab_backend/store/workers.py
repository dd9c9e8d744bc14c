"""Which workers are alive, and what they offer."""

import socket
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from leaklab_backend.store.tables import Worker

ADVERTISE_SECONDS = 3
PRESUMED_GONE = timedelta(seconds=5 * ADVERTISE_SECONDS)


def name_of(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def advertise(session: Session, name: str, targets: Sequence[str]) -> None:
    values = {"offers": {"targets": list(targets)}, "seen": func.now()}
    added = insert(Worker).values(name=name, **values)
    session.execute(added.on_conflict_do_update(index_elements=[Worker.name], set_=values))


def withdraw(session: Session, name: str) -> None:
    session.execute(delete(Worker).where(Worker.name == name))


def live_workers(session: Session) -> list[Worker]:
    recent = select(Worker).where(Worker.seen > func.now() - PRESUMED_GONE)
    return list(session.scalars(recent.order_by(Worker.name)))
