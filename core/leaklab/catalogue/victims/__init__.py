from leaklab.catalogue.entry import entries_of
from leaklab.catalogue.victims.base import Trial, Victim
from leaklab.catalogue.victims.fixed_against_random import ProgramVictim

VICTIMS = entries_of(__name__, Victim)

__all__ = ["VICTIMS", "ProgramVictim", "Trial", "Victim"]
