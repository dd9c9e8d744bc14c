"""The model against cycle counts that gem5 and the RTL gave."""

import json
import statistics

import pytest
from benchmarks import agreement


@pytest.mark.parametrize(("target", "mean", "worst"), [("gem5", 0.15, 0.3), ("rocket", 0.1, 0.3)])
def test_the_models_cycles_agree(target, mean, worst):
    programs = agreement.studied(target) | agreement.held_out(target)
    errors = {name: abs(error) for name, _, error in agreement.errors(target, programs)}
    assert statistics.fmean(errors.values()) <= mean and max(errors.values()) <= worst, errors


@pytest.mark.parametrize("target", agreement.MACHINES)
def test_the_counts_are_of_these_very_programs(target):
    counts = json.loads(agreement.DATA.read_text())[target]["counts"]
    for name, workload in agreement.everything(target).items():
        # BearSSL comes from the distribution, whose patches may change the ELF.
        wanted = agreement.identity(workload).items()
        same = [item for item in wanted if item[0] == "arguments" or "bearssl" not in name]
        assert set(same) <= counts[name].items(), f"run `python -m benchmarks.agreement {target}`"
