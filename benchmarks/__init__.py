"""Measurements of speed and memory. Run them on an idle machine."""

import os

# As the command line sets it. Spinning threads would slow whatever runs in this process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
