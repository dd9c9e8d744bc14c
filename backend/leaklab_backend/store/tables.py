"""The schema. Every change to it needs a migration."""

import uuid
from datetime import datetime
from typing import Any, ClassVar, Literal

from sqlalchemy import BigInteger, DateTime, ForeignKey, Identity, Index, LargeBinary, Text, func
from sqlalchemy.dialects.postgresql import JSON
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

State = Literal["queued", "running", "done", "failed", "cancelled"]


class Base(DeclarativeBase):
    # JSON rather than JSONB, which would reorder a spec's fields and a histogram's bins.
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        State: Text,
        bytes: LargeBinary,
        datetime: DateTime(timezone=True),
        dict[str, Any]: JSON(none_as_null=True),
    }


class Token(Base):
    __tablename__ = "tokens"
    sha256: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    role: Mapped[str]
    created: Mapped[datetime] = mapped_column(server_default=func.now())


class Upload(Base):
    __tablename__ = "uploads"
    reference: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]
    created: Mapped[datetime] = mapped_column(server_default=func.now())


class StudyRow(Base):
    __tablename__ = "studies"
    id: Mapped[uuid.UUID] = mapped_column(primary_key=True, default=uuid.uuid4)
    name: Mapped[str]
    idempotency_key: Mapped[str | None] = mapped_column(unique=True)
    specs_sha256: Mapped[str]
    created: Mapped[datetime] = mapped_column(server_default=func.now())


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (Index("runs_by_state", "state", "number"),)
    id: Mapped[uuid.UUID] = mapped_column(primary_key=True, default=uuid.uuid4)
    number: Mapped[int] = mapped_column(BigInteger, Identity(), unique=True)
    study_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("studies.id"), index=True)
    name: Mapped[str]
    target: Mapped[str]
    spec: Mapped[dict[str, Any]]
    state: Mapped[State] = mapped_column(default="queued")
    stage: Mapped[str] = mapped_column(default="")
    progress: Mapped[float] = mapped_column(default=0)
    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[uuid.UUID | None]
    lease_ends: Mapped[datetime | None]
    worker: Mapped[str | None]
    error: Mapped[str | None]
    exit_status: Mapped[int | None]
    result: Mapped[dict[str, Any] | None]
    created: Mapped[datetime] = mapped_column(server_default=func.now())
    started: Mapped[datetime | None]
    finished: Mapped[datetime | None]


class Artifact(Base):
    """A run's large parts, compressed: its `views` and its `bundle`."""

    __tablename__ = "artifacts"
    run_id: Mapped[uuid.UUID] = mapped_column(
        ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
    )
    kind: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Worker(Base):
    __tablename__ = "workers"
    name: Mapped[str] = mapped_column(primary_key=True)
    offers: Mapped[dict[str, Any]]
    seen: Mapped[datetime]
