from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# Each label gives every sample a class: a small whole number that is derived from the secret.
Labels = dict[str, Array]
