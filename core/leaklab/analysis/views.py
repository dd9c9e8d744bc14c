import numpy as np

from leaklab.analysis.arrays import Array, Labels
from leaklab.result import View

TRACE_SAMPLES = 100


def make_view(labels: Labels, observations: Array, feature: str, unit: str) -> View:
    """Always by the first label, so that two arms can be laid side by side."""
    label, classes = next(iter(labels.items()))
    present = np.unique(classes)
    means = np.array([observations[classes == value].mean(axis=0) for value in present])
    return View(
        feature=feature,
        unit=unit,
        trace=observations[:TRACE_SAMPLES].tolist(),
        label=label,
        classes=present.tolist(),
        by_label=(means - observations.mean(axis=0)).round(4).tolist(),
    )
