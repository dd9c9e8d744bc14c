"""The Celery worker: it serves one run at a time."""

import contextlib
import logging
import os
import signal
import threading
from types import FrameType

from celery.signals import worker_ready
from sqlalchemy.exc import SQLAlchemyError

from leaklab.catalogue.targets import TARGETS
from leaklab_backend.scheduling import WAKE_TASK, make_celery, queue_for
from leaklab_backend.settings import Settings
from leaklab_backend.store import leases, workers
from leaklab_backend.store.database import connect, migrate
from leaklab_workers.attempt import Attempt

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, jobs: int | None = None) -> None:
        self._settings = settings
        self._jobs = jobs
        self._database = connect(settings.database_url)
        self._name = workers.name_of(os.getpid())
        self._targets = list(TARGETS)
        self._stopping = threading.Event()

    def serve(self) -> None:
        """Until SIGTERM or Ctrl-C, which hand the current run back to the queue."""
        migrate(self._settings.database_url)
        celery = make_celery(self._settings)

        @celery.task(name=WAKE_TASK)
        def wake() -> None:
            self._drain()

        worker_ready.connect(self._on_ready)
        queues = ",".join(map(queue_for, self._targets))
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "-l", "WARNING"]
        try:
            celery.start(["--quiet", "worker", "--pool", "solo", "--queues", queues, *quiet])
        finally:
            self._stopping.set()
            with contextlib.suppress(SQLAlchemyError), self._database.begin() as session:
                workers.withdraw(session, self._name)

    def _on_ready(self, **_details: object) -> None:
        # Celery's own handler ends the worker, but only once the task in hand has returned.
        warm_shutdown = signal.getsignal(signal.SIGTERM)

        def stop(_number: int, frame: FrameType | None) -> None:
            self._stopping.set()
            if callable(warm_shutdown):
                warm_shutdown(signal.SIGTERM, frame)

        signal.signal(signal.SIGTERM, stop)
        signal.signal(signal.SIGINT, stop)
        threading.Thread(target=self._advertise, daemon=True).start()

    def _advertise(self) -> None:
        while not self._stopping.is_set():
            with contextlib.suppress(SQLAlchemyError), self._database.begin() as session:
                workers.advertise(session, self._name, self._targets)
            self._stopping.wait(workers.ADVERTISE_SECONDS)

    def _drain(self) -> None:
        seconds = self._settings.lease_seconds
        while not self._stopping.is_set():
            try:
                with self._database.begin() as session:
                    lease = leases.claim(session, self._name, self._targets, seconds)
            except SQLAlchemyError as error:
                log.warning("cannot claim a run: %s", type(error).__name__)
                return
            if lease is None:
                return
            Attempt(self._database, self._settings, lease, self._stopping).make(self._jobs)
