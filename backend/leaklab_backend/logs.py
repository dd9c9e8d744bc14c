"""The log of a server or a worker: one JSON object to a line, on standard error."""

import json
import logging
import re
from datetime import UTC, datetime

SECRET = re.compile(r"llt_[\w-]+|(?<=://)[^/@\s:]*:[^@\s]+(?=@)")
STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message", "data"}


def without_secrets(text: str) -> str:
    """Hides tokens, and the passwords in addresses."""
    return SECRET.sub("[hidden]", text)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        } | {name: value for name, value in vars(record).items() if name not in STANDARD}
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(
            {
                name: value if isinstance(value, int | float) else without_secrets(str(value))
                for name, value in entry.items()
            }
        )


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for ours in ("leaklab_backend", "leaklab_workers"):
        logging.getLogger(ours).setLevel(logging.INFO)
