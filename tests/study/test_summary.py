"""The summary's statistics against values worked out by hand or published, and its outputs."""

import json
import re
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from markdown_it import MarkdownIt

import fastloc
from fastloc.study import statistics
from fastloc.study.accuracy.evaluation import Report
from fastloc.study.problem import Design
from fastloc.study.report import figures
from fastloc.study.report.results import Study
from fastloc.study.report.summary_figures import draw_summary, tied_groups
from fastloc.study.runs import Row
from tests.export.tools import missing, require

ODD = r"[a_b] & 50% | <i>*x*</i> \input{y} $#~^ --z"


def study_of(errors, seeds=(0,)):
    """A study with these errors by site and method. Each further seed adds 2 m."""
    rows = []
    for site, methods in errors.items():
        for seed in seeds:
            for method, error in methods.items():
                row = Row(site, method, seed, "", "a test survey", "", failure="no")
                if error is not None:
                    units = {str(unit): error * (1 + unit / 100) for unit in range(8)}
                    report = Report(8, 1, 0, 0, mean=error + 2 * seed)
                    row = replace(row, failure=None, accuracy=report, unit_errors=units)
                rows.append(row)
    return Study(rows, Design())


def test_errors_are_averaged_over_seeds_and_divided_by_the_baseline():
    errors = {"a": {"mine": 1.0, "knn": 3.0}, "b": {"mine": 7.0, "knn": 3.0}}
    study = study_of(errors, seeds=(0, 1))
    summary = study.summary()
    assert summary.errors == {"a": {"mine": 2, "knn": 4}, "b": {"mine": 8, "knn": 4}}
    assert summary.deviations["a"]["mine"] == pytest.approx(2**0.5)
    assert summary.ratios == {"a": {"mine": 0.5, "knn": 1}, "b": {"mine": 2, "knn": 1}}
    assert (summary.mean_ratios["mine"], summary.mean_ranks["mine"]) == (pytest.approx(1), 1.5)
    assert summary.p_values["a"] == {"mine": 2 / 2**8}  # eight units, and not sixteen
    assert summary.friedman_p is None
    assert study.summary("mine").ratios["a"]["knn"] == 2
    with pytest.raises(fastloc.InputError, match="choose from mine, knn"):
        study.summary("radar")


def test_a_failure_ranks_last_and_gets_no_mean():
    errors = {
        "a": {"x": 1.0, "knn": 2.0, "never": None},
        "b": {"x": None, "knn": 2.0, "never": None},
    }
    summary = study_of(errors).summary()
    assert (summary.ranks["b"], summary.mean_ratios) == ({"x": 2, "knn": 1}, {"knn": 1})
    assert "failed" in str(summary)
    assert summary.left_out == ["never"]
    assert "every scan: never." in summary.to_latex()


def test_a_mean_over_fewer_scans_is_not_compared():
    rows = study_of({"a": {"hybrid": 1.0, "knn": 2.0}}).rows
    rows[1] = replace(rows[1], accuracy=replace(rows[1].accuracy, scored_positions=8))
    assert Study(rows, Design()).summary().left_out == ["hybrid"]


def test_the_summary_flags_a_noisy_timing():
    rows = [
        replace(row, cost=SimpleNamespace(p50_seconds=1e-6, noise=noise))
        for row, noise in zip(study_of({"a": {"x": 1.0, "knn": 2.0}}), ["why", None], strict=True)
    ]
    assert "not reliable for x," in Study(rows, Design()).summary().to_markdown()


def test_a_method_has_one_marker_in_all_figures():
    rows = study_of({"a": {"failed": None, "knn": 2.0}}).rows
    report = replace(rows[1].accuracy, cdf=list(range(101)), p95=95)
    report = replace(report, error_map={"x": [0], "y": [0], "floor": [None], "error": [1]})
    drawn = figures.draw_all([rows[0], replace(rows[1], accuracy=report)])
    [line] = drawn["error-cdf"].axes[0].lines
    assert line.get_marker() == figures.marker_style(1)["marker"]


def test_holms_correction():
    ones = dict.fromkeys(map(str, range(8)), 1.0)
    units = {"base": ones, "same": ones, "worse": {u: 2 + int(u) for u in ones}}
    units["mixed"] = units["worse"] | {"0": 0.5}
    # Before the correction, they are 1, 2/256 and 4/256.
    expected = {"same": 1, "worse": 3 * 2 / 256, "mixed": 2 * 4 / 256}
    assert statistics.paired_tests(units, "base") == pytest.approx(expected)


def test_friedman_and_nemenyi():
    # With one order on N sites, the statistic is N(k - 1); with k = 3, p is exp(-statistic / 2).
    assert statistics.friedman_p([[1, 2, 3]] * 6) == pytest.approx(np.exp(-6))
    assert statistics.friedman_p([[2, 2, 2]] * 6) == 1
    assert statistics.critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)  # Demšar, 2006
    assert tied_groups([1, 1.5, 2.2, 2.4, 4], 1) == [(0, 1), (1, 3)]


@pytest.fixture(scope="module")
def odd():
    return study_of({ODD: {ODD: 1.0, "knn": 2.0, "c": 3.0}, "b": {ODD: 1.0, "knn": 2.5, "c": 2.0}})


def test_names_stay_text_in_markdown(odd, tmp_path):
    odd.save(tmp_path / "table.md")
    tokens = MarkdownIt().enable("table").parse((tmp_path / "table.md").read_text("utf-8"))
    cells = [[part.content for part in t.children if part.content] for t in tokens if t.children]
    assert cells[1:8] == [["site"], [ODD], ["knn"], ["c"], [ODD], ["0.50*"], ["1.00"]]


@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles_and_names_stay_text(odd, tmp_path, packages):
    require("pdflatex", "pdftotext")
    odd.save(tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[landscape]{{article}}\usepackage{{{packages}}}"
        r"\begin{document}\input{table}\end{document}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, capture_output=True
    )
    text = subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True)
    assert "& 50% |" in text
    assert r"\input{y}" in text
    assert "--z" in text


def test_a_pdf_has_the_glyphs_of_chinese_names(tmp_path, caplog):
    require("pdffonts")
    summary = study_of({site: {"厨房": 1.0, "knn": 2.0, "c": 3.0} for site in "ab"}).summary()
    figures.save_figure(draw_summary(summary)["critical-difference"], tmp_path / "ranks.pdf")
    if "No installed font" in caplog.text:
        missing("no font has Chinese characters")
    fonts = subprocess.check_output(["pdffonts", tmp_path / "ranks.pdf"], text=True).splitlines()[
        2:
    ]
    assert any("DejaVu" not in font for font in fonts)
    assert not any("LastResort" in font for font in fonts)


def test_a_real_study_of_several_sites(tmp_path):
    small = {"per_point": 4, "headings": 0, "test_points": 12}
    sites = {
        "../east wing": fastloc.simulate(24, 4, **small),
        "west": fastloc.simulate(30, 5, **small).survey,
        "zones": fastloc.simulate(24, 3, rooms=6, **small).survey.replace(position=None),
    }
    study = fastloc.compare(sites, methods=["radar", "knn", "c45"], seed=[0, 1], seconds=0.001)
    summary = study.summary()
    assert (summary.baseline, summary.zone_sites, summary.units["../east wing"]) == (
        "knn",
        ["zones"],
        12,
    )
    assert summary.units["west"] <= 30
    survey, test = sites["../east wing"]
    errors = fastloc.evaluate(fastloc.train(survey, "radar"), test).errors
    assert sorted(study.rows[0].unit_errors.values()) == pytest.approx(
        sorted(errors.reshape(12, -1).mean(1))
    )
    assert json.loads(study.to_json())["summary"]["ratios"] == summary.ratios
    assert str(study).count("geometric mean ") == 1

    names = [file.name for file in study.save_figures(tmp_path, "pdf")]
    assert names[:3] == [
        "accuracy-against-cost.pdf",
        "critical-difference.pdf",
        "east-wing-error-cdf.pdf",
    ]
    assert sorted(names) == sorted(file.name for file in tmp_path.iterdir())
    titles = re.findall("<h[23]>(.*)<", study.to_html())
    assert (titles[0], titles[2]) == ("Summary", "Accuracy against cost")
