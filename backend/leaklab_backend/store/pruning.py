"""Deleting what is old."""

from datetime import timedelta

from sqlalchemy import Text, cast, delete, exists, func, select
from sqlalchemy.orm import Session

from leaklab_backend.store.tables import Run, SharedJob, StudyRow, Upload, Worker

KEEP_TAG = "tag:keep"
# A program is uploaded before the spec that names it is queued.
UPLOAD_GRACE = timedelta(days=1)


def prune(session: Session, age: timedelta) -> dict[str, int]:
    """Runs that ended longer ago, unless tagged `keep`, and what nothing needs any more."""
    before = func.now() - age
    named = select(func.unnest(func.regexp_matches(cast(Run.spec, Text), "sha256:[0-9a-f]+", "g")))
    deletions = {
        "runs": delete(Run).where(Run.finished < before, ~Run.labels.contains([KEEP_TAG])),
        "studies": delete(StudyRow).where(~exists().where(Run.study_id == StudyRow.id)),
        "uploads": delete(Upload).where(
            Upload.created < func.now() - max(age, UPLOAD_GRACE), Upload.reference.not_in(named)
        ),
        "shared jobs": delete(SharedJob).where(
            SharedJob.created < before, SharedJob.outcome.is_not(None)
        ),
        "workers": delete(Worker).where(Worker.seen < before - UPLOAD_GRACE),
    }
    return {name: session.connection().execute(each).rowcount for name, each in deletions.items()}
