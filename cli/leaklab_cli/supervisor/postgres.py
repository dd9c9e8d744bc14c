"""A private PostgreSQL, from the system's binaries, on loopback."""

import contextlib
import os
import pwd
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

import psycopg

from leaklab.errors import RunFailed
from leaklab_cli.supervisor.folder import DataFolder, write_private
from leaklab_cli.supervisor.service import Service, free_port

DEBIAN_VERSIONS = Path("/usr/lib/postgresql")


def binaries(version: str = "*") -> Path:
    """Of the version that wrote the data, or else of the newest."""
    installed = sorted(
        DEBIAN_VERSIONS.glob(f"{version}/bin/postgres"), key=lambda p: float(p.parts[-3])
    )
    if found := (installed[-1] if installed else shutil.which("postgres")):
        return Path(found).resolve().parent
    suffix = "" if version == "*" else f"-{version}"
    raise RunFailed(f"PostgreSQL is missing: apt-get install postgresql{suffix}")


@contextlib.contextmanager
def private_postgres(folder: DataFolder) -> Iterator[tuple[Service, str]]:
    """Yields the running service and its URL."""
    home = folder.path / "postgres"
    home.mkdir(mode=0o700, exist_ok=True)
    user = _unprivileged_user(home)
    with contextlib.ExitStack() as stack:
        # That user may not be able to pass through the folders above, as under /root. A path
        # through an open descriptor needs no such right.
        descriptor = os.open(home, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, descriptor)
        reach = Path(f"/proc/self/fd/{descriptor}") if user else home
        stamp = home / "data" / "PG_VERSION"
        programs = binaries(stamp.read_text().strip() if stamp.exists() else "*")

        def started(*command: str | Path) -> Service:
            service = Service(
                "PostgreSQL",
                command,
                folder.log("postgres"),
                env={"LC_ALL": "C", "PATH": os.defpath},
                user=user,
                descriptors=[descriptor],
                stop_signal=signal.SIGINT,  # Its fast shutdown, which does not wait for clients.
            )
            stack.callback(service.stop)
            service.start()
            return service

        if not stamp.exists():
            # Made aside and then moved, so that an interrupted first start leaves no half of it.
            shutil.rmtree(home / "new", ignore_errors=True)
            write_private(home / "password", folder.password())
            if user:
                os.chown(home / "password", user.pw_uid, user.pw_gid)
            login = ["-U", "leaklab", "-A", "scram-sha-256", f"--pwfile={reach}/password"]
            setup = started(programs / "initdb", "-D", reach / "new", "-E", "UTF8", *login)
            setup.wait_until(lambda: setup.status() == 0)
            (home / "password").unlink()
            (home / "new").rename(home / "data")

        port = free_port()
        server = started(
            programs / "postgres",
            "-D",
            reach / "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
        )
        url = f"postgresql://leaklab:{folder.password()}@127.0.0.1:{port}/postgres"
        server.wait_until(lambda: _answers(url))
        yield server, url


def _unprivileged_user(home: Path) -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root, so root runs it as whoever owns its files."""
    if os.geteuid() != 0:
        return None
    if owner := home.stat().st_uid:
        return pwd.getpwuid(owner)
    for name in ("postgres", "nobody"):
        with contextlib.suppress(KeyError):
            user = pwd.getpwnam(name)
            os.chown(home, user.pw_uid, user.pw_gid)
            return user
    raise RunFailed("PostgreSQL cannot run as root, and there is no user postgres or nobody")


def _answers(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=2).close()
    except psycopg.OperationalError as error:
        if "authentication failed" in str(error):
            raise RunFailed("the data folder's `password` no longer opens its database") from error
        return False
    return True
