from typing import TYPE_CHECKING

from leaklab.catalogue.targets.base import TargetEntry
from leaklab.catalogue.workloads import WORKLOADS

if TYPE_CHECKING:
    from leaklab.spec import Spec


def why_unsupported(spec: "Spec") -> str | None:
    if not (spec.workload and spec.workload.guest_kernel()) or spec.defenses:
        checks = " or ".join(name for name, kind in WORKLOADS.items() if kind.only_on == "qemu")
        return f"qemu has no timing; it runs only `workload: {checks}`, undefended"
    return None


TARGET = TargetEntry(
    "A patched Linux or Xen under QEMU, checked for function, never for timing",
    "emulated",
    ("x86_64", "aarch64"),
    simulated=False,
    confined=True,
    why_unsupported=why_unsupported,
)
