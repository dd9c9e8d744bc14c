"""A folder that behaves as the kernel's documentation says resctrl does, for two caches of 8 ways.

Run as `ACTION PATH [LINE]` in the folder, it makes one change, or fails with the kernel's words.
"""

import os
import shutil
import sys
from pathlib import Path

PAGES_PER_WAY = 4


def create(root, shareable="c0", can_pin=True):
    files = {
        "info/L3/cbm_mask": "ff",
        "info/L3/min_cbm_bits": "2",
        "info/L3/shareable_bits": shareable,
        "info/last_cmd_status": "ok",
        "schemata": "    MB:0=100;1=100\n    L3:0=ff;1=ff",
        "../can-pin": "yes" * can_pin,
    }
    (root / "info" / "L3").mkdir(parents=True)
    (root.parent / "devices").mkdir()
    for name, text in files.items():
        (root / name).write_text(text + "\n")
    show_usage(root)


def masks(text):
    pairs = (pair.split("=") for pair in text.partition("L3:")[2].split(";") if pair.strip())
    return {int(cache): int(mask, 16) for cache, mask in pairs}


def used(root, cache, but=None):
    files = [path for path in root.rglob("schemata") if path != but]
    return [masks(path.read_text()).get(cache, 0) for path in files]


def show_usage(root):
    def letters(cache):
        return "".join(
            "0S"[any(m >> way & 1 for m in used(root, cache))] for way in range(7, -1, -1)
        )

    (root / "info/L3/bit_usage").write_text(f"0={letters(0)};1={letters(1)}\n")


def fail(status):
    Path("info/last_cmd_status").write_text(status + "\n")
    sys.exit(1)


def write(path, line):
    group, root = path.parent, Path()
    if path.name == "mode":
        if line == "pseudo-locksetup" and not Path("../can-pin").read_text().strip():
            fail("Pseudo-locking not supported")
        path.write_text(line + "\n")
        return
    for cache, mask in masks(line).items():
        if "0" in f"{mask:b}".strip("0") or mask.bit_count() < 2:
            fail("Need at least 2 consecutive bits in the mask")
        locked = [g for g in root.glob("*/mode") if g.read_text() == "pseudo-locked\n"]
        if any(masks(g.with_name("schemata").read_text()).get(cache, 0) & mask for g in locked):
            fail("CBM overlaps with pseudo-locked region")
    if group == root:
        path.write_text(f"    MB:0=100;1=100\n    {line}\n")
        return
    ((cache, mask),) = masks(line).items()
    if any(other & mask for other in used(root, cache, but=path)):
        fail("Overlaps with other group")
    size = mask.bit_count() * PAGES_PER_WAY * 4096
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    shown = {"schemata": line, "mode": "pseudo-locked", "size": f"L3:{cache}={size}"}
    for name, text in (shown | {"cpus_list": cpus}).items():
        (group / name).write_text(text + "\n")
    Path("../devices", group).write_bytes(bytes(size))


def main(action, name, line=""):
    path = Path(name)
    if action == "mkdir":
        path.mkdir()
        (path / "mode").write_text("shareable\n")
    elif action == "rmdir":
        shutil.rmtree(path, ignore_errors=True)
        Path("../devices", path).unlink(missing_ok=True)
    else:
        write(path, line)
    show_usage(Path())


if __name__ == "__main__":
    main(*sys.argv[1:])
