"""The results pages agree with their CSV files, and each file has a benchmark that makes it."""

import re
import shutil
from pathlib import Path

import pytest

from benchmarks import pages, results


@pytest.mark.parametrize("page", pages.NAMES)
def test_a_page_is_up_to_date(page, tmp_path, monkeypatch):
    published = pages.markdown_file(page).read_text("utf-8")
    folder = shutil.copytree(
        pages.FOLDER, tmp_path / "results", ignore=shutil.ignore_patterns("*.png")
    )
    monkeypatch.setattr(pages, "FOLDER", folder)
    pages.redraw(page)
    redrawn = pages.markdown_file(page).read_text("utf-8")
    assert redrawn == published, f"run `python -m benchmarks {page} --redraw`"
    assert set(re.findall(r"figures/(.+?\.png)", published)) == {
        file.name for file in (folder / "figures").iterdir()
    }


@pytest.mark.parametrize("page", pages.NAMES)
def test_each_csv_file_has_an_experiment_and_a_link(page):
    experiments = pages.module_of(page).EXPERIMENTS
    assert {file.stem for file in (pages.FOLDER / "data" / page).glob("*.csv")} == set(experiments)
    for name, experiment in experiments.items():
        assert f"data/{page}/{name}.csv" in pages.markdown_file(page).read_text("utf-8")
        # Read, and not imported, because the peers need not be installed.
        module, function = experiment.split(":")
        source = Path(results.__file__).parent / f"{module.replace('.', '/')}.py"
        assert f"def {function}(" in source.read_text("utf-8")


def test_measuring_one_site_keeps_the_others_in_place(tmp_path):
    file = tmp_path / "errors.csv"
    results.save(file, [{"site": "a", "error_m": 1.0}, {"site": "b", "error_m": 2.0}])
    results.save(file, [{"site": "a", "error_m": 1.23456}], keep_others=True)
    assert file.read_text() == "site,error_m\na,1.235\nb,2\n"
