from leaklab.catalogue.entry import entries_of
from leaklab.catalogue.workloads.base import Workload
from leaklab.catalogue.workloads.program import ProgramWorkload

WORKLOADS = entries_of(__name__, Workload)

__all__ = ["WORKLOADS", "ProgramWorkload", "Workload"]
