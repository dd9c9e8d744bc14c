"""The server process, on a listening socket that the supervisor hands it."""

import socket
import sys

import uvicorn

from leaklab_backend.settings import Settings
from leaklab_dashboard.app import create_app

if __name__ == "__main__":
    app = create_app(Settings.from_environment())
    config = uvicorn.Config(app, access_log=False, timeout_graceful_shutdown=3)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
