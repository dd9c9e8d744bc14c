"""The server process. Run as a module, it takes a listening socket from the supervisor."""

import os
import socket
import sys

from leaklab.errors import RunFailed
from leaklab_backend.logs import start_logging
from leaklab_backend.settings import Settings


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise RunFailed(f"cannot listen on {host}:{port}: {cause}; see --port") from error


def serve_on(listener: socket.socket, settings: Settings) -> None:
    import uvicorn

    from leaklab_dashboard.app import create_app

    start_logging()
    # Sockets inherit it, and without it each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(settings), access_log=False, log_config=None, timeout_graceful_shutdown=3
    )
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    serve_on(socket.socket(fileno=int(sys.argv[1])), Settings.from_environment())
