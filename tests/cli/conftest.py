from types import SimpleNamespace

import polars as pl
import pytest

import fastloc


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A simulated flat as CSV files, and a model of it."""
    folder = tmp_path_factory.mktemp("site")
    scans = fastloc.simulate(27, 5, rooms=3, per_point=8, test_points=6, per_test_point=5)
    for survey, name in zip(scans, ("train.csv", "test.csv"), strict=True):
        x, y = survey.position.T
        levels = pl.DataFrame(survey.rss, schema=survey.aps, nan_to_null=True)
        zone = pl.Series(survey.zone.tolist())
        levels.with_columns(x=x, y=y, heading=survey.heading, zone=zone).write_csv(folder / name)
    model = fastloc.train(scans.survey, "compass")
    model.save(folder / "site.floc")
    files = {"train": "train.csv", "test": "test.csv", "model_file": "site.floc"}
    paths = {name: folder / file for name, file in files.items()}
    return SimpleNamespace(survey=scans.survey, scans=scans.test, model=model, **paths)
