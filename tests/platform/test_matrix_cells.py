"""Which runs may fill a cell of the matrix."""

import pytest

from leaklab.papers import matrix
from leaklab.spec import resolve_spec

CELL = {"attack": "prime-probe-l1", "victim": "aes-ttable", "defenses": ["fase-llsf"]}
KEY = "prime-probe-l1/fase-llsf"


def key_of(**changes):
    return matrix.key_of(resolve_spec(CELL | changes).as_json())


@pytest.mark.parametrize("full", [False, True])
def test_each_run_of_the_matrix_fills_its_own_cell(full):
    applying = [cell.key for cell in matrix.cells() if not cell.why_not]
    assert [matrix.key_of(spec.as_json()) for spec in matrix.study(full).specs] == applying


@pytest.mark.parametrize(
    "changes", [{}, {"name": "mine", "seed": 9}, {"repeats": 9}, {"expect": {"verdict": "leak"}}]
)
def test_a_name_a_seed_a_gate_or_more_repeats_keep_a_run_in_its_cell(changes):
    assert key_of(**changes) == KEY


@pytest.mark.parametrize(
    "changes",
    [
        {"samples": 50},
        {"keys": 1},
        {"repeats": 2},
        {"requests": 1},
        {"operations_per_request": 1000},
        {"victim": "one-line"},
        {"test": "fixed-against-random"},
        {"machine": {"l1d": {"ways": 4}}},
        {"defenses": [{"name": "fase-llsf", "pad": 9}]},
        {"defenses": ["fase-llsf", "prefence"]},
        {
            "defenses": ["prefence"],
            "machine": "rocket-small-kernel",
        },  # That machine has no prefetcher.
    ],
    ids=str,
)
def test_a_smaller_or_different_run_fills_no_cell(changes):
    assert key_of(**changes) is None


def test_the_order_of_the_defences_changes_nothing():
    assert (
        key_of(defenses=matrix.ALL_FIVE[::-1], machine="rocket-small-kernel")
        == "prime-probe-l1/all five"
    )


def test_a_stored_run_on_rocket_with_the_small_kernel_still_fills_its_cell():
    stored = resolve_spec(CELL).as_json()
    renamed = stored | {"machine": stored["machine"] | {"preset": "rocket"}}
    assert matrix.key_of(renamed) == matrix.key_of(stored) is not None
    assert key_of(machine="rocket") == f"{matrix.key_of(stored)}@rocket"


def test_a_spec_that_is_older_than_a_field_still_fills_its_cell():
    stored = resolve_spec(CELL).as_json()
    del stored["test"], stored["machine"]["l1d"]["replacement"]
    assert matrix.key_of(stored) == KEY


def test_a_run_of_a_fixed_size_does_not_replace_one_that_sized_itself():
    assert key_of(samples=resolve_spec(CELL).samples) is None
    assert key_of(bound_share=0.9) is None


def test_every_row_and_column_has_a_family():
    assert "other" not in matrix.row_families() | matrix.column_families()
