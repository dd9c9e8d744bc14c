from typing import Annotated, Literal

from leaklab.catalogue.defenses.base import Defense
from leaklab.catalogue.entry import Arguments
from leaklab.values import Word


class FullFlush(Defense):
    summary = "Writes back and invalidates the whole L1D at each flush point"
    name: str = "full-flush"
    flush_at: Annotated[Literal["switch", "trap"], Word] = "switch"
    """Once at each process switch, or at every kernel entry and exit."""


class FaseLlsf(FullFlush):
    summary = "FaSe: flushes only the L1D lines that the last time slice did not touch"
    name: str = "fase-llsf"


class FaseClsf(FullFlush):
    summary = "FaSe: as fase-llsf, but only after a time slice with a critical access"
    name: str = "fase-clsf"
    scope: Annotated[Literal["encryption", "key-schedule"], Word] = "encryption"
    """What the victim marks as critical: all its work, or only the setting of its secret."""

    def victim_arguments(self) -> Arguments:
        return {"only_secret_is_critical": int(self.scope == "key-schedule")}
