"""Use fastloc where NumPy is the only other package. The argument is a folder of model files."""

import gzip
import io
import sys
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np

import fastloc
from fastloc.cli import main

MODELS = Path(sys.argv[1])


def check_inference():
    for file in MODELS.glob("*.floc"):
        if "-table-" in file.name:
            forest = fastloc.load_forest(file)
            rows = np.ones((3, forest.n_features))
            assert np.array_equal(forest.predict(rows, threads=2)[0], forest.predict_one(rows[0]))
            continue
        model = fastloc.load(file)
        levels = np.linspace(-45, -80, len(model.aps)).round()[None]
        scan = dict(zip(model.aps, levels[0].tolist(), strict=True))
        fix = model.locate(scan)
        ignored = "never heard" in scan and fix.confidence is not None  # only calibrated methods do
        assert (fix.matched_aps, fix.unknown_aps) == (len(scan) - ignored, ignored)
        for scans in levels, [scan], fastloc.Survey(levels, model.aps):
            assert list(model.locate_many(scans, threads=2)) == [fix]
        if "-compiled-" not in file.name:  # only a trained model has a survey to compare with
            assert model.check([scan | {"new": -50}] * 10).scans == 10
        assert fastloc.Tracker(model).update(scan, time=0).matched_aps == fix.matched_aps


def error_of(call, kind):
    try:
        call()
    except kind as error:
        return error
    return None


def check_messages(folder):
    survey = fastloc.Survey([[-40, -70], [-70, -40]], zone=["hall", "attic"])
    model = fastloc.load(MODELS / "1-knn.floc")
    (folder / "survey.csv.gz").write_bytes(gzip.compress(b"zone,ap1\nhall,-40\n"))
    (folder / "survey.csv").write_text("zone,ap1,ap2\n" + "hall,-40,-71\nattic,-70,-41\n" * 99_999)
    calls = {
        "read": lambda: fastloc.read(folder / "survey.csv"),
        "read, compressed": lambda: fastloc.read(folder / "survey.csv.gz"),
        "write": lambda: fastloc.write(survey, folder / "out.csv"),
        "simulate": lambda: fastloc.simulate(),
        "train": lambda: fastloc.train(survey),
        "train, trees": lambda: fastloc.train(survey, "c45"),
        "refresh": lambda: fastloc.refresh(survey, survey),
        "compare": lambda: fastloc.compare(survey),
        "compile": lambda: fastloc.compile(None),
        "export_c": lambda: fastloc.export_c(model, folder / "site"),
        "C45Classifier": lambda: fastloc.C45Classifier(),
    }
    for name, call in calls.items():
        assert "run `pip install " in str(error_of(call, fastloc.MissingPackageError)), name

    with redirect_stderr(io.StringIO()) as message:
        assert error_of(lambda: main(["--help"]), SystemExit).code == 2
    assert "run `pip install click`" in message.getvalue()


if __name__ == "__main__":
    check_inference()
    with tempfile.TemporaryDirectory() as name:
        check_messages(Path(name))
