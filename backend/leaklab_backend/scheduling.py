"""Queues runs and wakes workers.

A wake-up names no run: a worker that gets one claims from PostgreSQL until nothing is left. So a
message that is delivered twice, or never, costs at most the time until the next sweep.
"""

import logging
import threading
from collections import Counter
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError as BrokerError
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from leaklab.errors import BadInput
from leaklab.spec import Study, resolve_spec
from leaklab_backend.settings import Settings
from leaklab_backend.store import leases, runs
from leaklab_backend.store.database import connect
from leaklab_backend.store.tables import Run
from leaklab_backend.store.uploads import uploaded_files

WAKE_TASK = "leaklab.wake"
SWEEP_SECONDS = 2
MOST_WAKE_UPS = 32

log = logging.getLogger(__name__)


def make_celery(settings: Settings) -> Celery:
    celery = Celery("leaklab", broker=settings.redis_url, set_as_current=False)
    celery.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        # Together these keep a busy worker from holding a wake-up that an idle one could use.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 2},
        worker_enable_remote_control=False,
    )
    return celery


def queue_for(target: str) -> str:
    return f"leaklab.{target}"


class Scheduler:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = connect(settings.database_url)
        self._celery = make_celery(settings)

    def submit(self, study: Study, idempotency_key: str | None = None) -> list[Run]:
        for spec in study.specs:
            if spec.runs_foreign_code:
                raise BadInput(f"the queue runs uploads on simulators only, not on {spec.target}")
        with self.database.begin() as session:
            added = runs.add_study(session, study, idempotency_key)
        self._wake(Counter(run.target for run in added if run.state == "queued"))
        return added

    def rerun(self, run_id: str) -> list[Run]:
        """A new run of the same spec; the old one and its result stay."""
        with self.database() as session:
            stored = runs.get_run(session, run_id).spec
        files = uploaded_files(self.database)
        spec = resolve_spec(stored, files)
        return self.submit(Study(spec.name, [spec], files))

    def sweep_until(self, stopped: threading.Event) -> None:
        while not stopped.wait(SWEEP_SECONDS):
            try:
                with self.database.begin() as session:
                    leases.requeue_expired(session, self.settings.most_attempts)
                    waiting = select(Run.target, func.count()).where(Run.state == "queued")
                    counts = Counter(dict(session.execute(waiting.group_by(Run.target)).all()))
            except SQLAlchemyError as error:
                log.warning("cannot sweep: %s", type(error).__name__)
            else:
                self._wake(counts)

    def broker_answers(self) -> bool:
        try:
            with self._celery.connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
        except BrokerError:
            return False
        return True

    def _wake(self, queued: Counter[str]) -> None:
        """Tops each target's queue up to one wake-up for each waiting run."""
        if not queued:
            return
        try:
            with self._celery.connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
                channel: Any = broker.default_channel
                for target, count in queued.items():
                    queue = queue_for(target)
                    pending = channel.queue_declare(queue).message_count
                    for _ in range(min(count, MOST_WAKE_UPS) - pending):
                        self._celery.send_task(WAKE_TASK, queue=queue, connection=broker)
        except Exception as error:  # The runs are stored, so no fault of the broker may fail them.
            log.warning("cannot wake the workers: %s", type(error).__name__)
