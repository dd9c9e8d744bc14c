from typing import Any

from leaklab.catalogue.defenses.base import Defense
from leaklab.files import File
from leaklab.values import Text


class OwnDefense(Defense):
    summary = "Your own, from a folder"
    name: str
    source: File
    options: dict[str, int | Text] = {}

    def settings(self) -> dict[str, Any]:
        return self.options | {"name": self.name}
