"""Trained models, the fixes that they predict, and tracking."""

from fastloc.model.fixes import Fixes
from fastloc.model.model import Model, load
from fastloc_ext.native import Fix

__all__ = ["Fix", "Fixes", "Model", "load"]
