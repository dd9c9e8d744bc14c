import pytest
from lab import Lab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab"), LEAKLAB_LEASE_SECONDS="6") as running:
        yield running
