"""The installed library, used as another project would use it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "defenses/ghost-thread"
HEADER = (LIBRARY / "include/ghost_thread.h").read_text()
CONSUMER = Path(__file__).parent / "consumer"


def run(*command: str | Path, **environment: str) -> str:
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "-S", LIBRARY, "-B", folder / "build", "-DCMAKE_INSTALL_LIBDIR=lib")
    run("cmake", "--build", folder / "build", "--parallel", "2")
    run("cmake", "--install", folder / "build", "--prefix", folder / "prefix")
    return folder / "prefix"


def test_a_cmake_project_links_both_kinds(prefix: Path, tmp_path: Path) -> None:
    run("cmake", "-S", CONSUMER, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    for kind in ("static", "shared"):
        run(tmp_path / kind)
        needs_library = "libghost_thread.so.1" in run("readelf", "--dynamic", tmp_path / kind)
        assert needs_library == (kind == "shared")


@pytest.mark.parametrize("compiler", [["cc"], ["cc", "-static"], ["c++"]], ids=" ".join)
def test_pkg_config_gives_working_flags(prefix: Path, tmp_path: Path, compiler: list[str]) -> None:
    query = ["pkg-config", "--cflags", "--libs", "--static", "ghost-thread"]
    flags = run(*query, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig").split()
    run(*compiler, CONSUMER / "main.c", *flags, "-o", tmp_path / "program")
    run(tmp_path / "program", LD_LIBRARY_PATH=f"{prefix}/lib")


def test_the_shared_library_exports_the_header_and_nothing_else(prefix: Path) -> None:
    symbols = run("nm", "--dynamic", "--defined-only", prefix / "lib/libghost_thread.so")
    declared = set(re.findall(r"(?m)^GT_API .*?(GT_\w+)\(", HEADER))
    assert set(re.findall(r" T (\w+)", symbols)) == declared


def test_the_manual_names_every_call_error_option_and_counter() -> None:
    manual = (ROOT / "docs/ghost-thread-library.md").read_text()
    names = set(re.findall(r"\bGT_\w+", HEADER)) | set(re.findall(r"(?m)^  \w+ (\w+);", HEADER))
    assert {name for name in names - {"GT_API"} if name not in manual} == set()
