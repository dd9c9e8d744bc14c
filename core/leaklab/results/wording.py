"""A result's figures as text, the same in the terminal and on a page."""

import math
from collections.abc import Callable

from leaklab.analysis.verdict import leaks, trace_says_more
from leaklab.results.hunting import REACHED, HuntReport, Violation
from leaklab.results.parts import MixMember, Region, WrittenFile
from leaklab.results.result import Arm, Leakage, Overhead, Prediction, Result, Site
from leaklab.results.suite import Suite, ipc, mpki

NOTHING = "-"
NEVER_ACTED = "never acted"
MOST_DIGITS = 6


def leakage(arm: Arm) -> str:
    """What was found; or, where nothing was, the smallest leak that would have been."""
    if not (found := arm.leakage):
        return NOTHING
    if trace_says_more(found):
        return f"{found.trace_bits:.2g} bit a trace"
    if found.leaks:
        return f"{found.mutual_information_bits:.2g} bit"
    if leaks(arm):
        return "in key bits"
    return f"< {found.detectable_bits:.2g} bit" if found.detectable_bits else NOTHING


def result_leakage(result: Result) -> str:
    """A bound stands only beside the verdict that it earned."""
    return NOTHING if result.verdict == "inconclusive" else leakage(result.measured)


def key_bits(arm: Arm) -> str:
    return f"{arm.key.correct_bits_mean:.3g} of {arm.key.bits}" if arm.key else NOTHING


def search(arm: Arm) -> str | None:
    if not (found := arm.search):
        return None
    what = "an eviction set" if found.succeeded else "no eviction set"
    some = f" for {found.succeeded} of {found.keys} keys" * (0 < found.succeeded < found.keys)
    return f"the search found {what}{some} in {found.accesses:,} accesses" + " a key" * (
        found.keys > 1
    )


def overhead(result: Result) -> str:
    if result.never_acted:
        return NEVER_ACTED
    if not (cost := result.overhead):
        return NOTHING
    margin, digits = cost.high - cost.percent, _digits(cost)
    text = f"{cost.percent:z.{digits}f}%"
    text += (
        f" ± {margin:.{digits}f}" if round(margin, digits) else ""
    )  # Or the runs were all alike.
    text += f" and {cost.cores} core{'s' * (cost.cores > 1)}" if cost.cores else ""
    idle = ", ".join(each.defense for each in result.idle)
    return f"{text} ({idle} {NEVER_ACTED})" if idle else text


def percent_change(cost: Overhead) -> str:
    return f"{cost.percent:+z.{_digits(cost)}f}%"


def _digits(cost: Overhead) -> int:
    """After the point: enough for the interval, or a cost that has none, not to read as 0."""
    smallest = round(cost.high - cost.percent, MOST_DIGITS) or abs(cost.percent) or 1
    return min(MOST_DIGITS, max(1, -math.floor(math.log10(smallest))))


SHOWN_REGIONS = 20
SUMMARY = ("experiment", "verdict", "leakage", "key bits", "overhead", "evidence")


def summary(result: Result) -> list[str]:
    figures = (result_leakage(result), key_bits(result.measured), overhead(result))
    return [result.name, result.verdict or "benchmark", *figures, result.evidence]


def rates(instructions_in_cycle: float | None, misses: dict[str, float], how: str = "") -> str:
    if instructions_in_cycle is None:
        return ""
    caches = ", ".join(f"{cache.upper()} {rate:.2f}" for cache, rate in misses.items())
    each = f"; misses per thousand instructions{how}: {caches}" if caches else ""
    return f"IPC {instructions_in_cycle:.2f}{each}."


def benchmark_rates(result: Result) -> str:
    return "" if result.verdict else rates(ipc(result.measured), mpki(result.measured))


def suite(found: Suite) -> str:
    percent = found.overhead_percent
    cost = "" if percent is None else f"{percent:+z.2f}% against the controls. "
    if found.idle:
        cost = f"no cost is given, as it {NEVER_ACTED} in {found.idle} of them. "
    mean = f"Geometric mean of {found.benchmarks} benchmarks with {found.name}"
    return f"{mean}: {cost}{rates(found.ipc, found.mpki, ', as a plain mean')}".strip()


def site(found: Site) -> str:
    return f"{found.text} (suppressed)" if found.suppressed else found.text


def notes(result: Result) -> list[str]:
    """All that a result says beside its reason."""
    said = [machines(result), *map(prediction, result.predictions), *map(site, result.sites)]
    said += [
        f"{violation(each)} {each.difference}"
        for each in (result.hunt.violations if result.hunt else [])
    ]
    said.append(str(result.explanation or ""))
    said += map(region, result.regions[:SHOWN_REGIONS])
    if more := result.regions[SHOWN_REGIONS:]:
        said.append(f"The result's JSON has {len(more)} more regions.")
    said += map(mix_member, result.mix.programs if result.mix else [])
    return [*filter(None, [*said, written(result.measured.written)]), *result.notes]


def region(found: Region) -> str:
    counts = found.measured
    cost = f", {percent_change(found.overhead)} against the control" if found.overhead else ""
    took = f"{counts['instructions']:,} instructions in {counts['cycles']:,} cycles"
    return f"Region {found.number}: {took}{cost}."


def mix_member(found: MixMember) -> str:
    text = f"Program {found.name} takes {found.slowdown:.3f} times as long as alone"
    if found.overhead:
        text += (
            f"; in the control {found.control_slowdown:.3f}, so {percent_change(found.overhead)}"
        )
    return f"{text}."


def written(files: list[WrittenFile]) -> str:
    checked = sorted({each.name for each in files if each.checked})
    lost = [each.name for each in files if not each.kept]
    said = [f"As expected: {', '.join(checked)}."] if checked else []
    if lost:
        said.append(
            f"The bundle has no room for {len(lost):,} of the written files, such as {lost[0]}; "
            "`leaklab sim --outputs` keeps files of any size."
        )
    return " ".join(said)


def violation(found: Violation) -> str:
    tests = f"{found.tests:,} test{'s' * (found.tests != 1)}"
    length = f"{found.instructions} instruction{'s' * (found.instructions != 1)}"
    return f"{found.cause} ({tests}; shrunk to {length})."


def hunt_setting(result: Result) -> str:
    """What a hunt's verdict is about."""
    hunt, machine = result.spec["workload"], result.spec["machine"]
    parts = machine | {
        "prefetchers": machine["prefetcher"],
        "switch-time": hunt["contract"] == "switch",
    }
    compared = ", ".join(name for name in hunt["observer"] if parts.get(name, True))
    limits = [
        f"the secret is `{hunt['secret']}`" * (hunt["secret"] != "anywhere"),
        "no load passes a store" * (not hunt["store_bypass"]),
        "the domains share memory" * hunt["shared_memory"],
    ]
    observed = f"On {'a small ' * hunt['small']}{machine['preset']}, it compared {compared}"
    return "; ".join([observed, *filter(None, limits)]) + "."


def reach(found: HuntReport) -> list[list[str]]:
    """The share of the tests that reached each thing, under a row of headings."""

    def share(count: int, tests: int) -> str:
        return (
            f"{100 * count / tests:.1f}%"
            if count * 1000 >= tests
            else f"{count:,} of {tests:,}"
            if count
            else "none"
        )

    arms = [(found.reached, found.tests), (found.control_reached, found.control_tests)]
    arms = [(reached, tests) for reached, tests in arms if tests]
    rows = [
        [words, *(share(reached.get(name, 0), tests) for reached, tests in arms)]
        for name, words in REACHED.items()
    ]
    return [["reached", "tests", "with no defence"][: len(arms) + 1], *rows]


def machines(result: Result) -> str:
    """How the control's machine differs from the measured arm's, if it does."""

    def text(value: int | str | None) -> str:
        return (
            f"{value:,}" if type(value) is int else "none" if value is None else f"{value}".lower()
        )

    found = result.machine_differences
    presets = [each for each in found if each.field == "preset"]
    parts = [f"{e.field} {text(e.control)}, not {text(e.measured)}" for e in presets or found]
    return f"The control ran on another machine: {'; '.join(parts)}." if parts else ""


def place(result: Result) -> str:
    """Where it ran, with the settings on which a verdict most depends."""
    machine, attack = result.spec.get("machine"), result.spec.get("attack") or {}
    parts = [f"the {result.spec['target']}" + (f" of {machine['preset']}" if machine else "")]
    parts[0] += " under Linux" if result.spec.get("os") else ""
    if host := result.provenance.get("host"):
        parts[0] += f" ({host['cpu']}, Linux {host['kernel']})"
    if "window" in attack:
        parts.append("from the victim's core" if attack["same_core"] else "from another core")
        when = (
            f"with a window of {attack['window']:,} cycles" if attack["window"] else "synchronously"
        )
        parts.append(f"every {attack['slot']:,} cycles" if attack.get("slots") else when)
        if machine and machine["llc"] and not attack["same_core"]:
            varies = machine["memory"]["snoop_latency"]
            parts.append(
                f"where a hit in the LLC takes {'longer' if varies else 'no longer'} "
                "if another core holds the line"
            )
    return ", ".join(parts)


def prediction(found: Prediction) -> str:
    predicted = f"{found.predicted:.3g}" if found.predicted else "over 1e300"
    measured = f"measured {found.measured:.3g}" if found.measured else "not reached in this run"
    return f"{found.name}: predicted {predicted}, {measured}."


def _strongest(found: Leakage) -> str:
    return f"{found.label}, at {found.feature}" if found.leaks else NOTHING


LEAKAGE_ROWS: dict[str, Callable[[Leakage], str]] = {
    "Samples": lambda found: f"{found.samples:,}",
    "Mutual information, bits": lambda found: f"{found.mutual_information_bits:.3g}",
    "In whole traces, bits": lambda found: (
        NOTHING if found.trace_bits is None else f"{found.trace_bits:.3g}"
    ),
    "Zero-leak bound, bits": lambda found: f"{found.zero_leak_bound_bits:.3g}",
    "Corrected p-value": lambda found: f"{found.p_value:.2g}" if found.p_value else "< 1e-300",
    "Smallest detectable leak, bits": lambda found: (
        f"{found.detectable_bits:.3g}" if found.detectable_bits else NOTHING
    ),
    "Strongest label and feature": _strongest,
}


def details(result: Result) -> dict[str, list[str]]:
    """Rows of figures, with a column for each arm."""
    arms = list(result.arms.values())
    rows = {
        label: [text(arm.leakage) if arm.leakage else NOTHING for arm in arms]
        for label, text in LEAKAGE_ROWS.items()
    }
    rows["Smallest detectable leak, bits"] = [
        NOTHING if leaks(arm) else cell
        for arm, cell in zip(arms, rows["Smallest detectable leak, bits"], strict=True)
    ]
    rows["Key bits"] = list(map(key_bits, arms))
    rows["Accesses in the search"] = [
        f"{arm.search.accesses:,}" if arm.search else NOTHING for arm in arms
    ]
    counters = [arm.counters or {} for arm in arms]
    for name in sorted({name for counts in counters for name in counts}):
        rows[name] = [f"{counts[name]:,}" if name in counts else NOTHING for counts in counters]
    return {label: cells for label, cells in rows.items() if set(cells) != {NOTHING}}


def quantity(value: float | str | None, unit: str, kind: str = "about") -> str:
    if value is None or isinstance(value, str):
        return value or NOTHING
    number = (
        f"{value:,.0f}"
        if 1000 <= value < 1e6
        else f"{value:z.2f}"
        if abs(value) < 1
        else f"{value:.3g}"
    )
    before = {"about": "", "at most": "at most ", "order": "of the order of "}[kind]
    return f"{before}{number}{unit if unit in ('', '%') else f' {unit}'}"
