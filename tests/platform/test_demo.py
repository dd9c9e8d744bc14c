import pytest

from helpers import leaklab
from leaklab.catalogue.defenses import DEFENSES
from leaklab_backend.store.runs import needs_of


def test_a_built_in_defence_needs_only_its_target():
    for name in DEFENSES:
        spec = {"target": "model", "defenses": [DEFENSES[name]().model_dump(mode="json")]}
        assert needs_of(spec) == ["model"], name


@pytest.mark.slow
def test_the_demo_takes_all_five_defences_through_the_queue_and_stops(tmp_path):
    done = leaklab("demo", "--out", tmp_path, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    report = (tmp_path / "report.html").read_text()
    for title in ("FaSe", "Ghost Thread", "PreFence", "CATalyst", "Cassandra"):
        assert title in report
