"""The positioning methods. `registry` lists them, and `train` runs one."""

from fastloc.methods.registry import METHODS, settings_of
from fastloc.methods.training import train

__all__ = ["METHODS", "settings_of", "train"]
