from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from leaklab.catalogue.defenses.catalyst import INCLUDES, Catalyst
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.workloads.base import GuestKernel, Hypervisor, Workload
from leaklab.support.values import Count, Word

ROOT = "defenses/catalyst"
Flaw = Literal[
    "none",
    "uneven-hash",
    "non-inclusive",
    "shared-ways",
    "two-sockets",
    "lost-write",
    "dead-counter",
]
Twin = Literal["none", "skip-flush", "skip-repin", "skip-scrub"]
# Words of the reason that Xen is to give, by the mode or the flaw.
REFUSALS = {
    "off": "switched off",
    "on": "no CAT",
    "non-inclusive": "not inclusive",
    "shared-ways": "devices can fill",
    "two-sockets": "more than one socket",
    "lost-write": "masks did not keep",
    "dead-counter": "counter did not count",
}


class CatalystChecks(Workload):
    summary = "Boots the patched Xen with guests on the `qemu` target, and checks CATalyst's rules"
    sources = (
        Sources(
            (f"{ROOT}/checks/*.c", f"{ROOT}/xen/hypercall.c"),
            (f"{ROOT}/xen",),
            (("xen", "xen/include"),),
            ("-D__XEN_TOOLS__", "-D_GNU_SOURCE="),
        )
        + Catalyst.linked_on_hosts
    )
    companions = {"catalyst-xen": Sources((f"{ROOT}/xen/*.c",), INCLUDES)}
    only_on = "qemu"
    is_timed = False
    name: str = "catalyst-checks"
    mode: Annotated[Literal["emulate", "on", "off"], Word] = "emulate"
    """Xen's `catalyst=` parameter. QEMU has no CAT, so with `on` or `off` the checks are that Xen
    offers no secure pages, says why, and runs its guests."""
    quota: Annotated[Count, Field(ge=3, le=255)] = 8
    """Secure pages for each guest, from 3 to 255. The emulation always reserves two ways."""
    flaw: Annotated[Flaw, Word] = "none"
    """Of the emulated processor. Under `uneven-hash` Xen must find frames that fit; under the
    others it must offer no secure pages, and say why."""
    twin: Annotated[Twin, Word] = "none"
    """A mistake for Xen to make on purpose. The run must then fail."""
    self_check: bool = True
    """Whether Xen checks its pinning with the miss counter. Without that, only the replay through
    the model's LLC can catch a twin that pins wrongly."""

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        changes_xen = self.twin != "none" or not self.self_check
        if self.mode != "emulate" and (changes_xen or self.flaw != "none"):
            raise ValueError("`flaw`, `twin` and `self_check` need `mode: emulate`")
        if changes_xen and self.flaw != "none":
            raise ValueError("a `flaw` cannot be combined with a `twin` or `self_check: false`")
        return self

    def _refusal(self) -> str | None:
        return REFUSALS.get(self.mode) or REFUSALS.get(self.flaw)

    def _is_replayed(self) -> bool:
        """Frames that fit an uneven hash need not fit the model's."""
        return self.mode == "emulate" and self.flaw == "none"

    def arguments(self) -> list[str]:
        if refusal := self._refusal():
            return ["refused", *refusal.split()]
        return ["offered", str(self.quota), *(["trace"] if self._is_replayed() else [])]

    def summarise(self, measured: dict[str, int], control: dict[str, int] | None) -> str:
        figures = ("pool_pages", "rejected_frames", "boots_repeated")
        passed = super().summarise({k: n for k, n in measured.items() if k not in figures}, control)
        if refusal := self._refusal():
            return f'{passed} Xen offered no secure pages, and its reason said "{refusal}".'
        return (
            f"{passed} Xen offered {measured['pool_pages']} secure pages in an emulated LLC. Only "
            "`catalyst-xen confirm`, on a processor with CAT, can show that they stay pinned there."
        )

    def guest_kernel(self) -> GuestKernel:
        faults = [self.flaw, self.twin, "none" if self.self_check else "skip-check"]
        options = [self.mode, f"quota={self.quota}"]
        options += [f"fault={fault}" for fault in faults if fault not in ("none", "two-sockets")]
        return GuestKernel(
            "x86_64",
            None,
            (f"{ROOT}/checks/boot/linux.config",),
            "qemu64,+svm,+npt",  # QEMU emulates AMD's virtualisation, but not Intel's.
            "tsc=reliable",
            modules=(f"{ROOT}/guest", f"{ROOT}/checks/wbinvd", *INCLUDES),
            hypervisor=Hypervisor(
                f"{ROOT}/xen/catalyst.patch",
                f"{ROOT}/checks/boot/xen.config",
                f"catalyst={','.join(options)}",
                sockets=2 if self.flaw == "two-sockets" else 1,
            ),
            replay_on="haswell-server" if self._is_replayed() else None,
        )
