"""Run study.toml as a user would, and check what a study adds to the time of a user's method."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor

import fastloc

STUDY = Path(__file__).with_name("study.toml")


def runs(sites=()):
    command = [sys.executable, "-m", "fastloc", "compare", "--config", STUDY, "--json"]
    study = json.loads(subprocess.check_output(command + [f"--site={site}" for site in sites]))
    for row in study["rows"]:
        if row["failure"]:
            raise SystemExit("{method} failed on {site}: {failure}".format(**row))
        accuracy, cost, chip = row["accuracy"], row["cost"], row["chips"].get("cortex-m4", {})
        yield {
            **{name: row[name] for name in ("site", "method", "seed")},
            "error_m": accuracy["mean"],
            "ipin_score_m": accuracy["ipin_score"],
            "floor_hit_rate": accuracy["floor_hit_rate"],
            "p_value": study["summary"]["p_values"][row["site"]].get(row["method"]),
            "train_s": row["training_seconds"],
            "model_bytes": row["model_bytes"],
            "working_memory_bytes": cost["working_memory_bytes"],
            "fix_s": cost["p50_seconds"],
            **dict(zip(("fix_low_s", "fix_high_s"), cost["intervals"]["p50_seconds"], strict=True)),
            "cold_fix_s": cost["cold_p50_seconds"],
            "noise": cost["noise"],
            "m4_instructions": chip.get("instructions"),
            "m4_ram_bytes": chip.get("ram_bytes"),
        }


class ConstantEstimator(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X))


class ConstantMethod:
    def fit(self, survey):
        pass

    def locate(self, scan, heading=None):
        return 0.0, 0.0


def overhead():
    """Methods that do almost nothing, on the site with the most APs."""
    methods = ConstantMethod, ConstantEstimator, DummyRegressor
    for row in fastloc.compare("tut3", methods=methods):
        yield {"method": row.method, "fix_s": row.cost.p50_seconds}
