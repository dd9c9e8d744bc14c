import re
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import field_validator

from leaklab.analysis import aes
from leaklab.analysis.arrays import Labels
from leaklab.catalogue.entry import Entry, Sources, by_name
from leaklab.elf import VictimLayout
from leaklab.files import File
from leaklab.seeds import Bytes, Seed


@dataclass(frozen=True)
class Trial:
    """What one key's run is fed, with a row for each sample."""

    secrets: Bytes  # One row in all, where the secret never changes.
    inputs: Bytes
    labels: Labels


class Victim(Entry):
    sources: ClassVar[Sources]
    has_first_round_tables: ClassVar[bool] = False

    @abstractmethod
    def trial(self, layout: VictimLayout, seed: Seed, samples: int) -> Trial: ...


class OneLine(Victim):
    summary = "Touches one of two lines, by a one-bit secret; the known-leaky reference"
    sources = Sources(("experiments/victims/one_line.c",))
    name: str = "one-line"

    def trial(self, layout: VictimLayout, seed: Seed, samples: int) -> Trial:
        bits = seed.child("secrets").rows(samples, 1) & np.uint8(1)
        return Trial(bits, seed.rows(samples, 0), {"the secret bit": bits[:, 0]})


class AesTtable(Victim):
    summary = "AES-128 with four 1 KiB tables, all ten rounds"
    sources = Sources(("experiments/victims/aes_ttable.c",))
    has_first_round_tables = True
    name: str = "aes-ttable"
    key: str | None = None
    """32 hex digits, used for every one of `keys`. By default each is drawn from the seed."""

    @field_validator("key")
    @classmethod
    def _is_hex(cls, key: str | None) -> str | None:
        if key is None:
            return None
        digits = re.sub(r"^0x|[\s:_]", "", key.strip().lower())
        if not re.fullmatch(r"[0-9a-f]{32}", digits):
            raise ValueError(f"must be 32 hex digits, not these {len(digits)} characters")
        return digits

    def trial(self, layout: VictimLayout, seed: Seed, samples: int) -> Trial:
        key = seed.child("secrets").rows(1, 16)
        if self.key:
            key = np.frombuffer(bytes.fromhex(self.key), np.uint8).reshape(1, 16)
        plaintexts = seed.child("inputs").rows(samples, 16)
        return Trial(key, plaintexts, aes.labels(plaintexts, key[0]))


class MbedtlsAes(AesTtable):
    summary = "Mbed TLS's table AES-128, built from the distribution's source package"
    sources = Sources(
        ("experiments/victims/mbedtls_aes.c",),
        ("experiments/victims",),
        (("mbedtls", "include"), ("mbedtls", "library")),
    )
    name: str = "mbedtls-aes"


class FixedAgainstRandom(Victim):
    """A coin gives each sample the fixed secret or a fresh one; the public input never changes."""

    def trial(self, layout: VictimLayout, seed: Seed, samples: int) -> Trial:
        fresh = seed.child("coins").rows(samples, 1) & np.uint8(1)
        # The same for every key, because the keys' samples are pooled.
        fixed = Seed("fixed secret").rows(1, layout.secret_bytes)
        given = Seed("fixed input").rows(1, layout.input_bytes)
        secrets = np.where(fresh, seed.child("secrets").rows(samples, layout.secret_bytes), fixed)
        return Trial(secrets, given.repeat(samples, 0), {"fixed or random secret": fresh[:, 0]})


class ChaCha20(FixedAgainstRandom):
    summary = "Constant-time ChaCha20; the negative control"
    sources = Sources(("experiments/victims/chacha20.c",))
    name: str = "chacha20"


class ProgramVictim(FixedAgainstRandom):
    summary = "Your own static ELF, built with leaklab_victim.h"
    name: str = "program"
    program: File
    """Its path, relative to the spec, or the hash of an upload."""


VICTIMS = by_name(OneLine, AesTtable, MbedtlsAes, ChaCha20, ProgramVictim)
