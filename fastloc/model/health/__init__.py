"""Check a model against recent scans that have no labels. This needs only NumPy."""

from fastloc.model.health.by_area import check_by_area
from fastloc.model.health.by_profile import check_by_profile
from fastloc.model.health.report import Health

__all__ = ["Health", "check_by_area", "check_by_profile"]
