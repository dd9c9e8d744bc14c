"""Every attack against every defence, each on its usual victim, and on its usual machine or on one
preset for all."""

import functools
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from leaklab.catalogue.attacks import ATTACKS, ProgramAttack
from leaklab.catalogue.defenses import DEFENSES
from leaklab.catalogue.machines import MACHINES
from leaklab.catalogue.machines.rocket_small_kernel import PRESET as SMALL
from leaklab.errors import BadInput, unknown
from leaklab.programs.files import Files
from leaklab.results.result import Result
from leaklab.spec import Spec, Study, resolve_spec

TITLE = "Every attack against every defence"
ALL_FIVE = ("fase-llsf", "ghost-thread", "prefence", "catalyst", "cassandra")
COLUMNS = {"none": (), **{name: (name,) for name in DEFENSES}, "all five": ALL_FIVE}
ROWS = [name for name, attack in ATTACKS.items() if attack is not ProgramAttack]
# A run fills a cell if it is the cell's experiment, and at least as large as its quick size.
SIZES = ("samples", "keys", "repeats")
INCIDENTAL = ("name", "seed", "expect", "explain", "time_limit", "cycle_limit")


@dataclass(frozen=True)
class Cell:
    attack: str
    column: str
    preset: str
    spec: Spec  # At the attack's default size. On its usual machine, if it cannot run on this one.
    why_not: str | None  # Why the pair does not apply.

    @property
    def key(self) -> str:
        is_usual = self.preset == ATTACKS[self.attack].default_machine
        return f"{self.attack}/{self.column}" + ("" if is_usual else f"@{self.preset}")

    @property
    def lack(self) -> str:
        """What the machine lacks, where the pair does not apply."""
        return (self.why_not or "").partition(": ")[2]


def row_families() -> dict[str, list[str]]:
    return _grouped({name: ATTACKS[name].family for name in ROWS})


def column_families() -> dict[str, list[str]]:
    single = _grouped({name: defense.family for name, defense in DEFENSES.items()})
    return {"control": ["none"], **single, "together": ["all five"]}


def _grouped(families: Mapping[str, str]) -> dict[str, list[str]]:
    return {
        family: [name for name in families if families[name] == family]
        for family in sorted(set(families.values()))
    }


def summary_of(column: str) -> str:
    if column in DEFENSES:
        return DEFENSES[column].summary
    return " + ".join(COLUMNS[column]) or "No defence"


def column_of(spec: Mapping[str, Any]) -> str:
    """Names all of a spec's defences: as their column does, where they have one."""
    names = sorted(defense["name"] for defense in spec.get("defenses", []))
    return "all five" if names == sorted(ALL_FIVE) else " + ".join(names) or "none"


def cells(machine: str | None = None) -> list[Cell]:
    """All on one preset, or each on its attack's usual one."""
    return [cell(attack, column, machine) for attack in ROWS for column in COLUMNS]


def cell(attack: str, column: str, machine: str | None = None) -> Cell:
    if machine and machine not in MACHINES:
        raise BadInput(unknown("machine", machine, MACHINES))
    return _cell(attack, column, machine or ATTACKS[attack].default_machine)


def setting_of(attack: str, preset: str) -> dict[str, Any]:
    """The part of a spec that a row's cells share."""
    victim = ATTACKS[attack].usual_victim or ATTACKS[attack].reference_victim
    return {"attack": attack, "victim": victim.model_fields["name"].default, "machine": preset}


@functools.cache
def _cell(attack: str, column: str, preset: str) -> Cell:
    kind = ATTACKS[attack]
    if not kind.model_validate({}).works_on(MACHINES[preset].machine):
        why_not = f"{attack} cannot run: {preset} lacks the hardware that the attack uses"
        return Cell(
            attack, column, preset, _cell(attack, column, kind.default_machine).spec, why_not
        )
    name = f"{attack} against {'no defence' if column == 'none' else column}"
    name += "" if preset == kind.default_machine else f" on {preset}"
    spec = resolve_spec(setting_of(attack, preset) | {"name": name, "defenses": COLUMNS[column]})
    assert spec.machine
    reasons = [defense.idle_on(spec.machine) for defense in spec.defenses]
    is_idle = reasons and all(reasons)
    lack = f"{column} has nothing to act on: {reasons[0]}" if is_idle else None
    return Cell(attack, column, preset, spec, lack)


def title(machine: str | None = None) -> str:
    return f"{TITLE}, on {machine}" if machine else TITLE


def study(
    full: bool = False,
    attacks: Container[str] = ROWS,
    machine: str | None = None,
    columns: Container[str] = COLUMNS,
) -> Study:
    chosen = (cell for cell in cells(machine) if cell.attack in attacks and cell.column in columns)
    return study_of({cell.key for cell in chosen}, full, machine)


def study_of(keys: Container[str], full: bool = False, machine: str | None = None) -> Study:
    specs = [cell.spec for cell in cells(machine) if cell.key in keys and not cell.why_not]
    return Study(title(machine), specs if full else list(map(at_quick_size, specs)), Files())


def at_quick_size(spec: Spec) -> Spec:
    return spec.model_copy(
        update={"keys": -(-(spec.keys or 1) // 2), "repeats": 3, "explain": False}
    )


@functools.cache
def _least_setting(attack: str, column: str, preset: str) -> dict[str, Any]:
    return _setting(at_quick_size(_cell(attack, column, preset).spec).as_json())


def _setting(spec: Mapping[str, Any]) -> dict[str, Any]:
    setting = {field: value for field, value in spec.items() if field not in INCIDENTAL}
    return setting | {"defenses": {defense["name"]: defense for defense in spec["defenses"]}}


def _agree(stored: Any, wanted: Any) -> bool:
    """A stored spec lacks the fields that were added after it was made."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return all(key in wanted and _agree(part, wanted[key]) for key, part in stored.items())
    return bool(stored == wanted)


def _preset_of(machine: Mapping[str, Any]) -> str:
    """A stored machine may have the small kernel under the name `rocket`."""
    is_small = _agree(machine["kernel"], SMALL.machine.kernel.model_dump())
    return SMALL.machine.preset if is_small and machine["preset"] == "rocket" else machine["preset"]


def key_of(spec: Mapping[str, Any]) -> str | None:
    """Of the cell that a resolved spec may fill. None fills a cell that does not apply."""
    if not (spec.get("attack") and spec.get("machine")):
        return None
    spec = {**spec, "machine": spec["machine"] | {"preset": _preset_of(spec["machine"])}}
    place = attack, column, preset = (
        spec["attack"]["name"],
        column_of(spec),
        spec["machine"]["preset"],
    )
    if (
        attack not in ROWS
        or column not in COLUMNS
        or preset not in MACHINES
        or _cell(*place).why_not
    ):
        return None
    key, least, setting = _cell(*place).key, _least_setting(*place), _setting(spec)
    is_large_enough = all(setting.pop(size) >= least[size] for size in SIZES)
    return key if is_large_enough and _agree(setting, least) else None


def by_key(results: Iterable[Result]) -> dict[str, Result]:
    return {key: result for result in results if (key := key_of(result.spec))}
