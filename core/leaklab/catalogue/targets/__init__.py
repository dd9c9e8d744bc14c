from leaklab.catalogue.entry import modules_of
from leaklab.catalogue.targets.base import TargetEntry

TARGETS: dict[str, TargetEntry] = {
    name: module.TARGET for name, module in modules_of(__name__).items()
}
