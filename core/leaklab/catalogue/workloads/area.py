from leaklab.catalogue.workloads.base import Workload


class Area(Workload):
    summary = (
        "Runs nothing: counts the LUTs and flip-flops in each unit of Rocket's tile, with Yosys"
    )
    only_on = "rocket"
    is_timed = False
    name: str = "area"

    def summarise(self, measured: dict[str, int], control: dict[str, int] | None) -> str:
        parts = []
        for name, words in (("tile_luts", "LUTs"), ("tile_flip_flops", "flip-flops")):
            change = f" ({measured[name] / control[name] - 1:+.2%})" if control else ""
            parts.append(f"{measured[name]:,} {words}{change}")
        return f"The tile takes {' and '.join(parts)}."
