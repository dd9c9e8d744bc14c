"""The library's tools, on a host without the patch."""

import os
import re
import shutil
import subprocess

import pytest

from helpers import ROOT, leaklab, results_of, write_spec


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("prefence"), ROOT / "defenses" / "prefence"
    subprocess.run(["cmake", "-S", source, "-B", folder, "-G", "Ninja"], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    fake = [ROOT / "tests/prefence/programs/fake_kernel.c", f"-I{source}/include"]
    subprocess.run(["cc", "-shared", "-fPIC", *fake, "-o", folder / "fake.so"], check=True)
    if subprocess.run([folder / "prefence-run"]).returncode == 0:
        pytest.skip("this kernel has the patch")
    return folder


def test_the_wrapper_starts_a_program_only_with_the_flag_set(built, tmp_path):
    command = [built / "prefence-run", "echo", "ran"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (125, "") and "lacks the PreFence" in done.stderr
    faked = {"LD_PRELOAD": str(built / "fake.so"), "FAKE_KERNEL_LOG": str(tmp_path / "log")}
    assert subprocess.check_output(command, env=os.environ | faked) == b"ran\n"
    assert (tmp_path / "log").read_text() == "("


def test_lighttpd_uses_its_keys_only_inside_scopes(built, tmp_path):
    driver = [ROOT / "experiments/workloads/https_upload.c", f"-I{ROOT}/experiments/include"]
    subprocess.run(["cc", *driver, "-o", tmp_path / "driver"], check=True)
    shutil.copy(built / "libprefence-openssl.so", tmp_path)
    command = ["./driver", "prefence=1", "size=100000", "uploads=2"]
    log = tmp_path / "calls"
    faked = {"LD_PRELOAD": built / "fake.so", "FAKE_KERNEL_LOG": log}
    subprocess.run(command, cwd=tmp_path, env=os.environ | faked, check=True)
    assert log.read_text().count("k") > 20
    assert re.fullmatch(r"(\(k*\))+(\(k*)?", log.read_text())


@pytest.mark.parametrize(
    "spec",
    [
        {"attack": "prefetch-stride", "victim": "gf2m-square", "samples": 50, "keys": 1},
        {"attack": "prefetch-sms", "victim": "aes-ttable", "samples": 50, "keys": 1},
        {"workload": {"name": "https-upload", "size": "64 KiB", "uploads": 2}, "repeats": 2},
    ],
    ids=["stride", "sms", "https"],
)
def test_the_undefended_arm_runs_and_the_defended_one_is_refused(spec, built, tmp_path):
    path = write_spec(tmp_path, spec | {"target": "host", "defenses": ["prefence"]})
    (result,) = results_of(leaklab("run", path, "--json", "--out", tmp_path / "out"), status=3)
    assert "lacks the PreFence patch" in result["refused"] and result["evidence"] == "hardware"
    assert result["verdict"] == ("inconclusive" if "attack" in spec else None)
    assert result["control"]["counters"]["cycles"] > 0 and result["overhead"] is None
