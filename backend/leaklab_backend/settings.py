"""Where a platform's PostgreSQL and Redis are, and its limits."""

import math
import os
from dataclasses import dataclass

from leaklab.errors import BadInput

DATABASE_URL = "LEAKLAB_DATABASE_URL"
REDIS_URL = "LEAKLAB_REDIS_URL"
NUMBERS = ("lease_seconds", "run_seconds", "visibility_seconds", "shared_megabytes")


@dataclass(frozen=True, repr=False)  # The addresses hold passwords.
class Settings:
    database_url: str
    redis_url: str
    lease_seconds: float = 30
    most_attempts: int = 3
    run_seconds: float = 7 * 86400
    visibility_seconds: float = 3600  # After which Redis delivers a wake-up again.
    shared_megabytes: float = 1000

    @classmethod
    def from_environment(cls) -> "Settings":
        if missing := [name for name in (DATABASE_URL, REDIS_URL) if not os.environ.get(name)]:
            raise BadInput(f"set {' and '.join(missing)}, or start a platform with `leaklab up`")
        lease, run, visibility, shared = (_number(name, getattr(cls, name)) for name in NUMBERS)
        addresses = os.environ[DATABASE_URL], os.environ[REDIS_URL]
        return cls(*addresses, lease, cls.most_attempts, run, visibility, shared)


def _number(field: str, default: float) -> float:
    variable = f"LEAKLAB_{field.upper()}"
    try:
        number = float(os.environ.get(variable) or default)
    except ValueError:
        number = math.nan
    if not 0 < number < 1e9:
        raise BadInput(f"{variable} should be a number above 0")
    return number
