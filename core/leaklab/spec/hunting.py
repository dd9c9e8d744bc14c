"""A hunt's contract and machine: those of the spec, or else those of its defence's claim."""

from collections.abc import Sequence
from typing import Any

from leaklab.catalogue.contract import Claim, Contract, Structure
from leaklab.catalogue.defenses import Defense
from leaklab.catalogue.machine import LINE, Machine
from leaklab.catalogue.workloads.hunt import Hunt
from leaklab.programs.files import Files
from leaklab.spec.machine_choice import machine_of
from leaklab.spec.validation import Problem, validate

USUAL_MACHINES = {"speculation": "golden-cove", "switch": "rocket-small-kernel"}
FULLEST_MACHINE = "modern-server"
# The most that a small machine has. A cache has sets and ways.
SMALL_PARTS = {
    "out_of_order": {
        "reorder_buffer": 32,
        "issue_queue": 16,
        "load_queue": 8,
        "store_queue": 4,
        "registers": 56,
    },
    "core": {"outstanding_misses": 2},
    "tlb": {"l1i": 4, "l1d": 8, "l2": 16},
}
SMALL_CACHES = {
    "speculation": {"l1i": (4, 2), "l1d": (4, 4), "l2": (8, 4), "llc": (16, 8)},
    # The kernel's own lines must not be enough to empty them at a switch.
    "switch": {"l1i": (16, 2), "l1d": (16, 4), "l2": (32, 4), "llc": (32, 8)},
}


def resolve_hunt(hunt: Hunt, data: dict[str, Any], files: Files) -> tuple[Hunt, Machine]:
    if linked := [each.name for each in data["defenses"] if not each.in_machine]:
        raise Problem(("defenses",), f"{linked[0]} is a library, and a hunt tests only the machine")
    claim = None if hunt.contract else _claim_of(data["defenses"])
    if claim:
        given = hunt.model_dump(include=hunt.model_fields_set - {"contract"})
        claimed = claim.model_dump(include=set(Contract.model_fields))
        hunt = validate(Hunt, claimed | given, ("workload",), files)
    assert hunt.contract
    usual = {"preset": _where_they_act(hunt.contract, data["defenses"])}
    chosen = data.get("machine") or {}
    if isinstance(chosen, dict) and "preset" not in chosen:
        chosen = usual | (claim.machine if claim else {}) | chosen
    machine = machine_of(chosen, "model", None, data["defenses"])
    assert machine
    machine = _small(machine, hunt.contract, files) if hunt.small else machine
    if not any(_has(machine, hunt, structure) for structure in hunt.observer):
        message = f"under {hunt.contract}, {machine.preset} has no {' or '.join(hunt.observer)}"
        raise Problem(("workload", "observer"), f"{message}; observe more, or use another machine")
    return hunt.model_copy(update={"tests": 1} if hunt.case else {}), machine


def _claim_of(defenses: Sequence[Defense]) -> Claim:
    if len(defenses) != 1:
        why = "only one defence's claim can be taken" if defenses else "there is no defence"
    elif claim := defenses[0].claim():
        return claim
    else:
        why = f"{defenses[0].name} declares no claim"
    raise Problem(("workload",), f"name a contract, speculation or switch, for {why}")


def _where_they_act(contract: str, defenses: Sequence[Defense]) -> str:
    """The contract's usual preset, unless their claims agree on another."""
    claims = [claim for each in defenses if (claim := each.claim()) and claim.contract == contract]
    named = {str(claim.machine["preset"]) for claim in claims if "preset" in claim.machine}
    if len(named) > 1:
        return FULLEST_MACHINE
    return next(iter(named), USUAL_MACHINES[contract])


def _has(machine: Machine, hunt: Hunt, structure: Structure) -> bool:
    if structure in ("replacement", "switch-time"):
        return structure == "switch-time" and hunt.contract == "switch"
    return bool(getattr(machine, "prefetcher" if structure == "prefetchers" else structure, True))


def _small(machine: Machine, contract: str, files: Files) -> Machine:
    fields = machine.model_dump()
    for part, most in SMALL_PARTS.items():
        for name in most if fields[part] else ():
            fields[part][name] = min(fields[part][name], most[name])
    for level, (sets, ways) in SMALL_CACHES[contract].items():
        if cache := getattr(machine, level):
            sets, ways = min(sets, cache.sets), min(ways, cache.ways)
            shared = {"slices": 1, "device_way": 0} if level == "llc" else {}
            fields[level] |= {"size": sets * ways * LINE, "ways": ways} | shared
    return validate(Machine, fields, ("machine",), files)
