"""The outcome of a check, as text and as JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from leaklab_workers.check.advice import advise
from leaklab_workers.check.findings import Finding


@dataclass(frozen=True)
class Report:
    command: list[str]
    findings: list[Finding]  # the suppressed ones too
    warnings: list[str]
    complete: bool  # false if the program failed, so that there may be more to find

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.suppressed is None]


def as_text(report: Report) -> str:
    found = report.open_findings
    lines = [f"{finding.place}: {finding.message}" for finding in found]
    advice = advise(found)
    if advice.calls:
        lines += ["", "To cover these tables with Ghost Thread:"]
        lines += [f"  {call}" for call in advice.calls]
    lines += advice.notes
    lines += [f"warning: {warning}" for warning in report.warnings]

    addresses = sum(finding.kind == "address" for finding in found)
    summary = "No secret-dependent address or branch on the paths that this run took"
    if found:
        summary = f"Secret-dependent addresses: {addresses}; branches: {len(found) - addresses}"
    if suppressed := len(report.findings) - len(found):
        summary += f" ({suppressed} suppressed)"
    return "\n".join([*lines, "", summary + "."]).lstrip("\n")


def as_json(report: Report) -> dict[str, Any]:
    return {
        "format": 1,
        "command": report.command,
        "clean": not report.open_findings,
        "complete": report.complete,
        "findings": [asdict(finding) | {"message": finding.message} for finding in report.findings],
        "advice": asdict(advise(report.open_findings)),
        "warnings": report.warnings,
    }
