from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Engine, NullPool, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from leaklab.errors import BadInput, RunFailed

Database = sessionmaker[Session]

MIGRATION_LOCK = 0x6C65616B


def make_engine(url: str, pooled: bool = True) -> Engine:
    try:
        address = make_url(url).set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError) as error:
        raise BadInput("the database's URL should be postgresql://USER@HOST/NAME") from error
    return create_engine(
        address,
        hide_parameters=True,
        pool_pre_ping=True,
        # So that a call over a network that has been cut ends, and does not hang.
        connect_args={
            "connect_timeout": 5,
            "tcp_user_timeout": 15_000,
            "keepalives_idle": 5,
            "keepalives_interval": 3,
            # A prepared statement's general plan cannot tell a rare label from a common one. A
            # client that is cut off in a transaction must not keep its locks.
            "options": "-c plan_cache_mode=force_custom_plan -c jit=off "
            "-c idle_in_transaction_session_timeout=20s",
        },
        **({"max_overflow": -1} if pooled else {"poolclass": NullPool}),
    )


def connect(url: str, pooled: bool = True) -> Database:
    return sessionmaker(make_engine(url, pooled), expire_on_commit=False)


def migrate(url: str) -> None:
    """Brings the schema up to date, in one transaction, even if several processes try at once."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
    try:
        with make_engine(url, pooled=False).begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except DBAPIError as error:
        raise RunFailed(f"cannot use the database: {str(error.orig).splitlines()[0]}") from error
    except CommandError as error:
        raise RunFailed(f"the database was written by a newer leaklab: {error}") from error
