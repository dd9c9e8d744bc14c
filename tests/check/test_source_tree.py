"""Where real libraries' sources come from. No test here reaches a repository."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from leaklab.errors import BadInput, RunFailed
from leaklab_workers.toolchain import sources


@pytest.fixture(autouse=True)
def empty_machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LEAKLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("LEAKLAB_MBEDTLS", raising=False)
    monkeypatch.setattr(sources, "APT_FOLDER", tmp_path / "apt")


def test_a_named_folder_wins(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LEAKLAB_MBEDTLS", str(tmp_path))
    assert sources.source_tree("mbedtls") == tmp_path


def test_a_missing_folder_is_not_replaced_by_a_download(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LEAKLAB_MBEDTLS", "no/such/folder")
    with pytest.raises(BadInput, match="LEAKLAB_MBEDTLS"):
        sources.source_tree("mbedtls")


def test_a_cached_tree_needs_no_repository(tmp_path: Path) -> None:
    tree = tmp_path / "cache/sources/mbedtls"
    tree.mkdir(parents=True)
    assert sources.source_tree("mbedtls") == tree


def test_a_failed_download_names_the_remedy_and_leaves_nothing(tmp_path: Path) -> None:
    with pytest.raises(RunFailed, match="LEAKLAB_MBEDTLS"):
        sources.source_tree("mbedtls")
    assert list(tmp_path.glob("cache/sources/*")) == []


@pytest.mark.parametrize("name", ["../mbedtls", "--help", ""])
def test_a_name_is_neither_a_path_nor_an_option(name: str) -> None:
    with pytest.raises(BadInput):
        sources.source_tree(name)


@pytest.mark.parametrize(
    ("binary", "source"),
    [
        ("deb [signed-by=k] file:/r s main", "deb-src [signed-by=k] file:/r s main"),
        ("# deb file:/r s main", "# deb file:/r s main"),
        ("Types: deb\nURIs: file:/r\nSigned-By: k", "Types: deb-src\nURIs: file:/r\nSigned-By: k"),
    ],
)
def test_source_lists_keep_their_signing_keys(binary: str, source: str) -> None:
    assert sources.as_source_list(binary) == source


def test_a_version_whose_files_the_mirror_lacks_is_passed_over(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    def apt(command: list[str], cwd: Path = Path(), **_: object) -> SimpleNamespace:
        if command[-1] == "xen=1.0":
            (cwd / "xen-1.0" / "old").mkdir(parents=True)
        listing = b"xen | 2.0 | mirror main Sources\nxen | 1.0 | mirror main Sources\n"
        return SimpleNamespace(status=int(command[-1] != "xen=1.0"), stdout=listing, stderr="")

    monkeypatch.setattr(sources, "run_child", apt)
    assert (sources.source_tree("xen") / "old").is_dir()
