"""A spec that is accepted gives a result. One that cannot work is refused in its own words."""

import random
import re

import pytest

from helpers import INPUTS, leaklab, run, slow_cases
from leaklab.catalogue.attacks import ATTACKS
from leaklab.catalogue.defenses import DEFENSES
from leaklab.catalogue.machine import Machine
from leaklab.catalogue.machines import MACHINES
from leaklab.catalogue.victims import VICTIMS
from leaklab.catalogue.workloads import WORKLOADS
from leaklab.errors import BadInput
from leaklab.spec import resolve_spec
from leaklab_workers.pipeline.run import run_spec

TINY = {"repeats": 2, "time_limit": 120}
TINY_ATTACK = TINY | {"keys": 1, "requests": 1, "operations_per_request": 1}
AES = TINY_ATTACK | {"attack": "flush-reload", "victim": "aes-ttable", "samples": 2}
# Options that only ask for more work are always given, and kept to this.
MOST_WORK = {
    "modulus_bits": 256,
    "exponent_bits": 16,
    "working_set": 64 << 10,
    "passes": 1,
    "rounds": 1,
    "warmup": 1,
    "switches": 8,
    "processes": 8,
    "uploads": 1,
}
FIXED = {"upload": {"size": 1000}, "open-source": {"size": 4096}, "occupancy": {"buffer": 1 << 20}}
# Nor may these be large, since a program spins for that long.
MOST_CYCLES = {"window": 200_000, "slot": 5000, "slots": 40, "time_slice": 200_000}
MOST_CYCLES |= {"pad": 200_000, "slice": 200_000}
# The first use of these downloads their source.
DOWNLOADED = {"bearssl", "bearssl-test", "mbedtls-aes", "openssl-aes"}
DOWNLOADED |= {"elgamal", "gnupg-elgamal", "gnupg-modexp"}


def value_of(chance, name, schema):
    """Mostly an end of its range, or a power of two."""
    schema = chance.choice(schema.get("anyOf", [schema]))
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if schema.get("type") == "boolean":
        return chance.random() < 0.5
    if schema.get("type") != "integer":
        return None
    low, high = schema.get("minimum", schema.get("ge")), schema.get("maximum", schema.get("le"))
    high = schema["lt"] - 1 if high is None else high
    high = min(high, (MOST_WORK | MOST_CYCLES).get(name, high))
    inside = 1 << chance.randrange(high.bit_length())
    return chance.choice([low, high, *[max(low, min(high, inside + d)) for d in (0, 0, 1)]])


def entry_of(chance, entries, name=None):
    usable = [
        name
        for name, kind in entries.items()
        if name not in {"program", *DOWNLOADED} and not getattr(kind, "only_on", None)
    ]
    name = name or chance.choice(usable)
    options = {
        option: value_of(chance, option, schema)
        for option, schema in entries[name].model_json_schema()["properties"].items()
        if option in MOST_WORK or chance.random() < 0.35
    }
    return options | {"name": name} | FIXED.get(name, {})


def machine_of(chance):
    """A preset, with up to three values changed."""
    schema, preset = Machine.model_json_schema(), chance.choice(list(MACHINES))
    machine, parts = {"preset": preset}, MACHINES[preset].machine
    for _ in range(chance.randrange(4)):
        name = chance.choice([name for name, part in parts if part is not None])
        if inner := schema["$defs"].get(type(getattr(parts, name)).__name__):
            option = chance.choice(list(inner["properties"]))
            value = value_of(chance, option, inner["properties"][option])
            machine.setdefault(name, {}).update({} if value is None else {option: value})
        elif name != "preset":
            machine[name] = value_of(chance, name, schema["properties"][name])
    return machine


def any_spec(chance):
    spec = {"defenses": [entry_of(chance, DEFENSES) for _ in range(chance.choice([0, 1, 1, 2, 3]))]}
    spec |= {"machine": machine_of(chance)} if chance.random() < 0.6 else {}
    if chance.random() < 0.2:
        return TINY | spec | {"workload": entry_of(chance, WORKLOADS)}
    attack = entry_of(chance, ATTACKS)
    kind = ATTACKS[attack["name"]]
    needed = kind.reference_victim.model_fields["name"].default if kind.in_process else None
    victim = entry_of(chance, VICTIMS, needed)
    size = {"samples": chance.choice([1, 2, 7, 20])}
    return TINY_ATTACK | spec | size | {"attack": attack, "victim": victim}


@pytest.mark.parametrize("seed", [*range(4), *slow_cases(*range(4, 300))])
def test_a_spec_is_refused_or_gives_a_result(seed):
    chance = random.Random(seed)
    refusals = []
    for _ in range(50):
        print(spec := any_spec(chance))
        try:
            result = run_spec(resolve_spec(spec), jobs=1).result
        except BadInput as error:
            refusals.append(str(error))
        else:
            assert result.reason and result.digest
            break
    assert len(refusals) < 50
    assert not re.search(r"GT_|leaklab_\w+\(|status \d", " ".join(refusals))


@pytest.mark.parametrize(
    ("name", "words"), [("quota-0", "raise `quota`"), ("rdrand-on-model", "`source: table`")]
)
def test_options_that_cannot_work_exit_with_2(name, words):
    done = leaklab("run", INPUTS / "specs" / f"{name}.json")
    assert done.returncode == 2 and f"{name}.json:1: " in done.stderr and words in done.stderr


@pytest.mark.parametrize(
    ("defense", "machine", "words"),
    [
        ({"name": "ghost-thread", "priority": "real-time"}, {"cores": 2}, "3 cores in all"),
        ({"name": "catalyst", "quota": 513}, {}, "hold 512 pages"),
        ({"name": "catalyst", "ways": 19}, {}, "`ways` must leave 2"),
        ({"name": "way-partition"}, {"llc": {"ways": 5, "device_way": 0}}, "each of `domains`"),
    ],
)
def test_what_the_machine_rules_out_is_refused_as_the_spec_is_read(defense, machine, words):
    with pytest.raises(BadInput, match=words):
        resolve_spec(AES | {"defenses": [defense], "machine": machine})


@pytest.mark.parametrize(
    ("spec", "option"),
    [
        ({"workload": {"name": "access-pattern", "working_set": "32 MiB"}}, "working_set"),
        ({"workload": {"name": "context-switch", "working_set": "8 MiB"}}, "working_set"),
        ({"attack": "prime-probe-llc", "victim": "modexp-square-multiply"}, "buffer"),
    ],
)
def test_what_the_memory_cannot_hold_is_refused_as_the_spec_is_read(spec, option):
    machine = {"preset": "haswell-server", "memory": {"size": "32 MiB"}}
    with pytest.raises(BadInput, match=f"for its `{option}`"):
        resolve_spec(spec | {"machine": machine})


@pytest.mark.parametrize(
    ("name", "option", "given", "told"),
    [
        ("ghost-thread", "padding", "8 MiB", r"at most ([\d,]+) bytes"),
        pytest.param("catalyst", "quota", 3, r"pins (\d+) pages", marks=pytest.mark.slow),
    ],
)
def test_the_bound_that_a_refusal_gives_does_work(name, option, given, told):
    with pytest.raises(BadInput, match=told) as refused:
        run(**AES, defenses=[{"name": name, option: given}])
    bound = re.search(told, str(refused.value))[1].replace(",", "")
    assert run(**AES, defenses=[{"name": name, option: bound}]).verdict
