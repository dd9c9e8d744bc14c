"""The model's presets. docs/model.md says where each figure comes from."""

from leaklab.catalogue.entry import modules_of
from leaklab.catalogue.machines.base import Preset

MACHINES: dict[str, Preset] = {
    module.PRESET.machine.preset: module.PRESET for module in modules_of(__name__).values()
}
