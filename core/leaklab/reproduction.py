"""Whether a second run of a spec reproduced the first."""

from leaklab.result import Result

DETERMINISTIC = ("simulated", "rtl")
TOOLS = ("leaklab", "simulator", "compiler", "programs")


def differences(first: Result, second: Result) -> list[str]:
    """Empty if it did: bit for bit on a simulator, and in its verdict on anything else."""
    found = []
    if first.verdict != second.verdict:
        found.append(f"the verdict was {first.verdict}, and is now {second.verdict}")
    if first.evidence in DETERMINISTIC and first.digest != second.digest:
        found.append(f"the digest was {first.digest[:16]}, and is now {second.digest[:16]}")
    changed = [tool for tool in TOOLS if first.provenance.get(tool) != second.provenance.get(tool)]
    if found and changed:
        found.append(f"the bundle was made with another build of: {', '.join(changed)}")
    return found
