"""Trained models, and the fixes that they give."""

from fastloc.model.fixes import Fixes
from fastloc.model.model import Model, load
from fastloc_ext.native import Fix

__all__ = ["Fix", "Fixes", "Model", "load"]
