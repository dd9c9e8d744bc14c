import os

from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Rocket's build is the longest step, and must not be left to run alone at the end."""
    items.sort(key=lambda item: item.path.name != "test_rtl.py")
