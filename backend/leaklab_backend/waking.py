"""Wake-ups, through Celery.

A wake-up names no run: a worker that gets one claims from PostgreSQL until nothing is left. So a
message that is delivered twice, or never, costs at most the time until the next sweep.
"""

import logging
from collections.abc import Mapping
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError as BrokerError

from leaklab_backend.settings import Settings

WAKE_TASK = "leaklab.wake"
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
        broker_transport_options={
            "socket_connect_timeout": 2,
            "socket_timeout": 10,
            "visibility_timeout": settings.visibility_seconds,
        },
        worker_enable_remote_control=False,
    )
    return celery


def queue_for(offer: str) -> str:
    return f"leaklab.{offer}"


class Waker:
    def __init__(self, settings: Settings) -> None:
        self._celery = make_celery(settings)

    def broker_answers(self) -> bool:
        try:
            with self._celery.connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
        except BrokerError:
            return False
        return True

    def wake(self, wanted: Mapping[str, int]) -> None:
        """Tops the queue of each thing that workers offer up to so many wake-ups."""
        if not wanted:
            return
        try:
            with self._celery.connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
                channel: Any = broker.default_channel
                for offer, count in wanted.items():
                    queue = queue_for(offer)
                    pending = channel.queue_declare(queue).message_count
                    for _ in range(min(count, MOST_WAKE_UPS) - pending):
                        self._celery.send_task(WAKE_TASK, queue=queue, connection=broker)
        except Exception as error:  # The runs are stored, so no fault of the broker may fail them.
            log.warning("cannot wake the workers: %s", type(error).__name__)
