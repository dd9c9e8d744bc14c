"""Wall time and peak memory of default experiments, beside a bare start of the command."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LEAKLAB = Path(sys.executable).with_name("leaklab")
REPEATS = 3
SAMPLE_SECONDS = 0.02
AES = {"victim": "aes-ttable"}
EXPERIMENTS = [
    AES | {"attack": "prime-probe-l1", "defenses": ["fase-llsf"]},
    AES | {"attack": "flush-reload", "defenses": ["ghost-thread"]},
    {"attack": "prime-probe-llc", "victim": "modexp-square-multiply", "defenses": ["catalyst"]},
]


def resident_bytes(pid: int) -> int:
    """Of a process and all its descendants."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    return own + sum(resident_bytes(int(child)) for child in " ".join(lists).split())


def measure(*arguments: str | Path) -> tuple[float, int]:
    started, peak = time.monotonic(), 0
    quiet = subprocess.DEVNULL
    with subprocess.Popen([LEAKLAB, *arguments], stdout=quiet, stderr=quiet) as command:
        while command.poll() is None:
            peak = max(peak, resident_bytes(command.pid))
            time.sleep(SAMPLE_SECONDS)
    if command.returncode != 0:
        sys.exit(f"leaklab {arguments[0]} ended with status {command.returncode}")
    return time.monotonic() - started, peak


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands: dict[str, list[str | Path]] = {"leaklab --version": ["--version"]}
        for index, spec in enumerate(EXPERIMENTS):
            (folder / f"{index}.json").write_text(json.dumps(spec))
            commands[f"{spec['attack']}, {spec['defenses'][0]}"] = ["run", folder / f"{index}.json"]
        commands["leaklab demo"] = ["demo", "--out", folder / "demo"]
        print("| command | seconds | times a bare start | peak MB |\n|---|---|---|---|")
        bare = 0.0
        for title, arguments in commands.items():
            _warming, *runs = (measure(*arguments) for _ in range(1 + REPEATS))
            seconds = statistics.median(each for each, _ in runs)
            bare = bare or seconds
            megabytes = max(peak for _, peak in runs) / 1e6
            print(
                f"| {title} | {seconds:.1f} | {seconds / bare:.0f} | {megabytes:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
