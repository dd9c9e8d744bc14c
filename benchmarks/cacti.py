"""Estimates from CACTI, whose package needs Python 3.12."""

# Each table as its rows and the bits in a row, with how many of it are read for one branch.
PREDICTOR = [(1024, 16, 1), (2048, 16, 7), (256, 64, 1), (4096, 80, 1), (512, 80, 1)]
UNIT = [(16, 16 * 20, 1), (16, 16 * 32, 1), (16, 64, 1)]


def estimate(tables: list[tuple[int, int, int]]) -> tuple[float, float]:
    """Square millimetres, and picojoules for one branch, at 22 nm."""
    from hwcomponents_cacti import SRAM

    area = energy = 0.0
    for rows, bits, count in tables:
        table = SRAM(tech_node=22e-9, width=bits, depth=rows, size=bits * rows)
        area += count * table.area * 1e6
        energy += count * table.read().energy * 1e12
    return area, energy
