"""Adding, finding and cancelling runs."""

import hashlib
import json
import uuid
import zlib

from sqlalchemy import func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from leaklab.bundle import VIEWS
from leaklab.errors import BadInput
from leaklab.result import Views
from leaklab.spec import Study
from leaklab_backend.store.tables import Artifact, Run, State, StudyRow


class Conflict(BadInput):
    """The request is well formed, but what is stored does not allow it."""


class NotFound(BadInput):
    pass


def add_study(session: Session, study: Study, idempotency_key: str | None = None) -> list[Run]:
    """The study's runs, in order. A key that was seen before gives the runs that it made then."""
    specs = [spec.as_json() for spec in study.specs]
    checksum = hashlib.sha256(json.dumps(specs).encode()).hexdigest()
    study_id = session.scalar(
        insert(StudyRow)
        .values(name=study.name, idempotency_key=idempotency_key, specs_sha256=checksum)
        .on_conflict_do_nothing()
        .returning(StudyRow.id)
    )
    if study_id:
        session.add_all(
            Run(study_id=study_id, name=spec["name"], target=spec["target"], spec=spec)
            for spec in specs
        )
    else:
        same_key = select(StudyRow).where(StudyRow.idempotency_key == idempotency_key)
        earlier = session.scalars(same_key).one()
        if earlier.specs_sha256 != checksum:
            raise Conflict("this Idempotency-Key was used for a different study")
        study_id = earlier.id
    return list(session.scalars(select(Run).where(Run.study_id == study_id).order_by(Run.number)))


def get_run(session: Session, run_id: str) -> Run:
    try:
        run = session.get(Run, uuid.UUID(run_id))
    except ValueError:
        run = None
    if run is None:
        raise NotFound("there is no run with this id")
    return run


def page_of_runs(
    session: Session,
    limit: int,
    before: int | None = None,
    state: State | None = None,
    study: uuid.UUID | None = None,
) -> tuple[list[Run], int | None]:
    """Newest first, with the cursor of the next page."""
    query = select(Run).order_by(Run.number.desc()).limit(limit + 1)
    if before is not None:
        query = query.where(Run.number < before)
    if state:
        query = query.where(Run.state == state)
    if study:
        query = query.where(Run.study_id == study)
    runs = list(session.scalars(query))
    return runs[:limit], runs[limit - 1].number if len(runs) > limit else None


def cancel_run(session: Session, run_id: str) -> Run:
    """Takes the lease away; the worker finds out at its next heartbeat, and ends its children."""
    run = get_run(session, run_id)
    session.execute(
        update(Run)
        .where(Run.id == run.id, Run.state.in_(["queued", "running"]))
        .values(state="cancelled", lease=None, lease_ends=None, finished=func.now())
    )
    session.refresh(run)
    if run.state != "cancelled":
        raise Conflict(f"the run has already ended: it is {run.state}")
    return run


def get_artifact(session: Session, run: Run, kind: str) -> bytes:
    artifact = session.get(Artifact, (run.id, kind))
    if artifact is None:
        raise Conflict(f"the run is {run.state}, and only one that is done has a {kind}")
    return artifact.data


def get_views(session: Session, run: Run) -> Views:
    return VIEWS.validate_json(zlib.decompress(get_artifact(session, run, "views")))
