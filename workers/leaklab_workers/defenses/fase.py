"""What FaSe and the full flush add to Rocket Chip's RTL."""

from leaklab_workers.defenses.hooks import RocketChange, Tools

TOOLS = Tools(
    rocket=RocketChange(
        patch="rocket/fase.patch",
        patched=("rocket/DCache.scala", "rocket/RocketCore.scala"),
        designs={"full-flush": 1, "fase": 2},
        broken_designs={"fase-never-clears": 3},
        # Part of the data cache, and too small to show in its LUTs.
        counted_alone={"flush_control": "FaseControl"},
        linux_patch="rocket/linux/fase.patch",
        extensions={"full-flush": ("xscflush",)}
        | dict.fromkeys(("fase", "fase-never-clears"), ("xscflush", "xfase")),
    )
)
