from leaklab.catalogue.attacks.base import Attack, Channel, Geometry
from leaklab.catalogue.attacks.program import ProgramAttack
from leaklab.catalogue.entry import entries_of

ATTACKS = entries_of(__name__, Attack)

__all__ = ["ATTACKS", "Attack", "Channel", "Geometry", "ProgramAttack"]
