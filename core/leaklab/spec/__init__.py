"""From a spec as it was typed to the runs that it asks for, with every default filled in."""

from leaklab.spec.experiment import Spec
from leaklab.spec.study import Study, load_study, parse_study, resolve_spec, resolve_study

__all__ = ["Spec", "Study", "load_study", "parse_study", "resolve_spec", "resolve_study"]
