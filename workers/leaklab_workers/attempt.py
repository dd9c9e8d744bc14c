"""One worker's attempt at one queued run, under a lease."""

import logging
import threading
import time
from collections.abc import Callable

from sqlalchemy.exc import OperationalError, SQLAlchemyError
from sqlalchemy.orm import Session

from leaklab.bundle import archive
from leaklab.errors import Cancelled, Interrupted, LeaklabError, RunFailed
from leaklab.spec import resolve_spec
from leaklab_backend.settings import Settings
from leaklab_backend.store import leases
from leaklab_backend.store.database import Database
from leaklab_backend.store.uploads import uploaded_files
from leaklab_workers.run import run_spec

HEARTBEAT_SECONDS = 0.4
# Of the lease. A worker that cannot renew stops here, before anyone else can claim the run.
TRUSTED_SHARE = 0.8

log = logging.getLogger(__name__)


class Attempt:
    def __init__(
        self, database: Database, settings: Settings, lease: leases.Lease, stopping: threading.Event
    ) -> None:
        self._database = database
        self._settings = settings
        self._lease = lease
        self._stopping = stopping
        self._progress = ("starting", 0.0)
        self._trusted_until = time.monotonic() + TRUSTED_SHARE * settings.lease_seconds
        self._ended = threading.Event()

    def make(self, jobs: int | None) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        try:
            files = uploaded_files(self._database)
            record = run_spec(resolve_spec(self._lease.spec, files), files, self._report, jobs)
            bundle = archive([record])
            self._store(lambda session: leases.commit(session, self._lease, record, bundle))
        except Cancelled:
            self._store(lambda session: leases.give_back(session, self._lease))
        except LeaklabError as error:
            self._fail(error)
        except (MemoryError, OperationalError) as error:
            self._fail(Interrupted(f"the worker met a {type(error).__name__}"))
        except Exception as error:
            log.exception("run %s", self._lease.run_id)
            self._fail(RunFailed(f"an unexpected {type(error).__name__}; see the worker's log"))
        finally:
            self._ended.set()

    def _fail(self, error: LeaklabError) -> None:
        most = self._settings.most_attempts
        self._store(lambda session: leases.fail(session, self._lease, error, most))

    def _store(self, write: Callable[[Session], bool]) -> None:
        """Outlasts a restart of the database. If it gives up, the sweeper requeues the run."""
        deadline = time.monotonic() + self._settings.lease_seconds
        while True:
            try:
                with self._database.begin() as session:
                    write(session)
                return
            except OperationalError:
                if time.monotonic() > deadline or self._stopping.wait(HEARTBEAT_SECONDS):
                    log.warning("cannot store the outcome of run %s", self._lease.run_id)
                    return

    def _report(self, stage: str, done: float) -> None:
        self._progress = (stage, done)
        if self._stopping.is_set() or time.monotonic() > self._trusted_until:
            raise Cancelled("the worker is stopping, or no longer holds the run")

    def _beat(self) -> None:
        seconds = self._settings.lease_seconds
        while not self._ended.wait(HEARTBEAT_SECONDS):
            asked = time.monotonic()
            try:
                with self._database.begin() as session:
                    held = leases.renew(session, self._lease, seconds, *self._progress)
            except SQLAlchemyError:
                continue
            self._trusted_until = asked + TRUSTED_SHARE * seconds if held else 0
