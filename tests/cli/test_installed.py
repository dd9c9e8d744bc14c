"""Installed outside the checkout, `leaklab run` does the main job, with the checkout's digest."""

import importlib.metadata
import os
import shutil
import site
import subprocess
import sys
import venv

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from helpers import ROOT, leaklab, results_of, slow_cases

SPEC = ROOT / "experiments" / "studies" / "fase.yaml"


def call(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def from_a_wheel(folder, python):
    """It borrows the checkout's dependencies and compiled objects, which keeps it quick."""
    build = ["--no-build-isolation", "--config-settings", f"build-dir={ROOT}/build/wheel"]
    call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", *build, "-w", folder, ROOT)
    call(python, "-m", "pip", "install", "-q", "--no-deps", *folder.glob("leaklab-*.whl"))
    (packages,) = python.parent.parent.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])


def from_a_git_url(_folder, python):
    call(python, "-m", "pip", "install", "-q", f"git+file://{ROOT}")


@pytest.mark.parametrize("install", [from_a_wheel, *slow_cases(from_a_git_url)])
def test_the_main_job_needs_no_checkout_and_no_server(install, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env" / "bin" / "python"
    install(tmp_path, python)
    shutil.copy(SPEC, tmp_path)
    options = {
        "cwd": tmp_path,
        "env": os.environ | {"PATH": ""},
        "capture_output": True,
        "text": True,
    }

    where = subprocess.run(
        [python, "-c", "import leaklab_workers as w; print(w.__file__)"], **options
    )
    assert where.stdout.startswith(str(tmp_path))
    command = [python.with_name("leaklab"), "run", SPEC.name, "--json", "--out", "out"]
    (result,) = results_of(subprocess.run(command, **options))
    assert (result["verdict"], result["control"]["key"]["correct_bits_mean"]) == (
        "no-leak-detected",
        64,
    )
    assert result["digest"] == results_of(leaklab("run", SPEC, "--json"))[0]["digest"]
    assert (tmp_path / "out" / "report.html").stat().st_size > 1_000_000


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="a newer Python may have other pins")
def test_every_pinned_package_runs_on_the_oldest_python():
    """Debian 12 has 3.11.2, and pip searches for minutes when one pin shuts that out."""
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = {canonicalize_name(Requirement(line).name) for line in lines}
    needs = {
        package.name: SpecifierSet(package.metadata.get("Requires-Python", ""))
        for package in importlib.metadata.distributions()
        if canonicalize_name(package.name) in pinned
    }
    assert len(needs) > 100
    assert not [name for name, versions in needs.items() if "3.11.0" not in versions]
