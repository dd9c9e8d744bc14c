"""A check's report in SARIF 2.1.0, which code hosts show beside a pull request's lines."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from leaklab_workers.check.advice import advise
from leaklab_workers.check.findings import Finding, Place
from leaklab_workers.check.report import Report

_RULES = {
    "address": "A memory address depends on a secret, so the cache can reveal it.",
    "branch": "A branch depends on a secret, so timing and predictors can reveal it.",
}


def as_sarif(report: Report) -> dict[str, Any]:
    rules = [
        {
            "id": f"secret-{kind}",
            "shortDescription": {"text": text},
            "properties": {"tags": ["security"]},
        }
        for kind, text in _RULES.items()
    ]
    invocation = {
        "executionSuccessful": report.complete,
        "toolExecutionNotifications": [
            {"level": "warning", "message": {"text": warning}} for warning in report.warnings
        ],
    }
    run = {
        "tool": {"driver": {"name": "leaklab check", "rules": rules}},
        "invocations": [invocation],
        "results": [_result(finding) for finding in report.findings],
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, Any]:
    remedy = "".join(f" To cover it: {call}" for call in advise([finding]).calls)
    frames = [{"location": _location(place)} for place in (finding.place, *finding.callers)]
    result: dict[str, Any] = {
        "ruleId": f"secret-{finding.kind}",
        "level": "error",
        "message": {"text": f"{finding.message}.{remedy}"},
        "locations": [_location(finding.place)],
        "stacks": [{"frames": frames}],
    }
    if finding.suppressed is not None:
        result["suppressions"] = [{"kind": "external", "justification": finding.suppressed}]
    return result


def _location(place: Place) -> dict[str, Any]:
    path = Path(place.file or place.binary or "unknown")
    uri = path.as_uri() if path.is_absolute() else quote(str(path))
    physical: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if place.line:
        physical["region"] = {"startLine": place.line}
    location: dict[str, Any] = {"physicalLocation": physical}
    if place.function:
        location["logicalLocations"] = [{"name": place.function, "kind": "function"}]
    return location
