import numpy as np

from leaklab.analysis.arrays import Array, Labels
from leaklab.result import View

TRACE_SAMPLES = 100


def label_to_show(labels: Labels, strongest: str | None) -> str:
    """The strongest, unless it has fewer classes than the first, and so makes a poorer picture."""
    first = next(iter(labels))
    return strongest if strongest and labels[strongest].max() >= labels[first].max() else first


def make_view(label: str, classes: Array, observations: Array, feature: str, unit: str) -> View:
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
