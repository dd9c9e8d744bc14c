from typing import ClassVar

from leaklab.catalogue.entry import Arguments, Entry, Sources
from leaklab.elf import VictimLayout


class Defense(Entry):
    """A mechanism in the machine, in the victim, or in both."""

    in_machine: ClassVar[bool] = True
    linked_into_victim: ClassVar[Sources] = Sources()

    def victim_arguments(self) -> Arguments:
        return {}

    def check(self, victim: VictimLayout) -> None:
        """Raises BadInput if the options do not fit this victim."""
