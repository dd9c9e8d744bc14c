from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from leaklab.files import Files, reference_to
from leaklab_backend.store.database import Database
from leaklab_backend.store.tables import Upload


def store_upload(session: Session, data: bytes) -> str:
    reference = reference_to(data)
    session.execute(insert(Upload).values(reference=reference, data=data).on_conflict_do_nothing())
    return reference


def uploaded_files(database: Database) -> Files:
    """Finds files by hash, and refuses paths."""

    def fetch(reference: str) -> bytes | None:
        with database() as session:
            return session.scalar(select(Upload.data).where(Upload.reference == reference))

    return Files(fetch=fetch)
