"""A private Redis on loopback. It stores nothing, because it carries only wake-ups."""

import contextlib
import shutil
from collections.abc import Iterator

import redis

from leaklab.errors import RunFailed
from leaklab_cli.supervisor.folder import DataFolder, write_private
from leaklab_cli.supervisor.service import Service, free_port


def executable() -> str:
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return found
    raise RunFailed("Redis is missing: apt-get install redis-server")


@contextlib.contextmanager
def private_redis(folder: DataFolder) -> Iterator[tuple[Service, str]]:
    """Yields the running service and its URL."""
    port, settings = free_port(), folder.path / "redis.conf"
    write_private(
        settings, f'bind 127.0.0.1\nport {port}\nsave ""\nrequirepass {folder.password()}\n'
    )
    service = Service("Redis", [executable(), settings], folder.log("redis"))
    url = f"redis://:{folder.password()}@127.0.0.1:{port}/0"
    service.start()
    try:
        service.wait_until(lambda: _answers(url))
        yield service, url
    finally:
        service.stop()


def _answers(url: str) -> bool:
    try:
        with redis.Redis.from_url(url, retry=None) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
