import ctypes
import json
import re
from pathlib import Path

import pytest

import fastloc
from fastloc.base.settings import parse_method
from fastloc.cli.group import COMMANDS
from tests.cli.running import run


def test_help_lists_every_command():
    assert set(COMMANDS) <= set(run("--help").out.split())
    assert run("--version").out == f"fastloc {fastloc.__version__}\n"


def test_the_demo_says_that_it_is_simulated():
    status, out, _ = run("demo", "-m", "knn")
    assert (status, "simulated" in out) == (0, True)
    assert float(re.search(r"Mean error +(\S+) m", out)[1]) < 3
    assert re.search(r"Latency +[\d.]+ .s", out)


def test_train_gives_the_model_that_python_gives(site, tmp_path):
    options = "--set", "k=2", "--per-point", 1, "--seed", 7, "-o", tmp_path / "m"
    status, out, _ = run("train", site.train, "-m", "radar", *options)
    expected = fastloc.train(site.survey.sample(1, seed=7), "radar", k=2, seed=7)
    assert (status, "k=2" in out) == (0, True)
    assert (tmp_path / "m").read_bytes() == expected.to_bytes()
    assert json.loads(run("inspect", tmp_path / "m", "--json").out)["note"] == expected.note


def test_settings_are_typed():
    settings = {"k": 3, "p": 0.5, "weighted": True, "metric": "euclidean", "layers": [8, 4]}
    text = "knn:k=3, p=.5,weighted=True,metric=euclidean,layers=[8,4]"
    assert parse_method(text) == ("knn", settings)


def test_evaluate(site):
    expected = fastloc.evaluate(site.model, site.scans, window=3)
    arguments = "evaluate", site.model_file, site.test, "--window", 3
    assert json.loads(run(*arguments, "--json").out).items() >= expected.as_dict().items()
    assert str(expected) in run(*arguments).out


def test_evaluate_without_test_scans_says_what_it_held_out(site):
    assert run("evaluate", site.train, "-m", "knn").out.startswith("knn; held out whole points")


def test_compare_writes_every_output(site, tmp_path):
    outputs = "--csv", tmp_path / "s.csv", "--report", tmp_path / "s.html", "--figures", tmp_path
    options = "-m", "knn:k=1", "-m", "horus", "--seconds", 0.001, "--json"
    rows = json.loads(run("compare", site.train, site.test, *options, *outputs).out)["rows"]
    assert [row["method"] for row in rows] == ["knn:k=1", "horus"]
    assert {"s.csv", "s.html", "error-cdf.svg"} < {file.name for file in tmp_path.iterdir()}


def test_compare_sweeps_sites_and_seeds(site):
    sites = "--site", site.train, "--site", f"{site.train},{site.test}"
    out = run("compare", *sites, "--seed", 1, "--seed", 2, "-m", "knn", "--seconds", 0.001).out
    assert (out.count("held out whole points"), out.count("a separate test survey")) == (2, 2)


def test_inspect(site):
    facts = json.loads(run("inspect", site.train, "--json").out)
    assert (facts["scans"], facts["places"], len(facts["ap_ranking"])) == (216, 27, 5)
    assert re.search("Likely mislabels +none found", run("inspect", site.train).out)
    assert re.search("Method +compass", run("inspect", site.model_file).out)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train missing.csv -o {out}", "missing.csv"),
        ("train {train} -o {train}", "also an input"),
        ("train {train} -o {out}/deeper/m", "folder does not exist"),
        ("train {train} -o {out} -m kn", "no method 'kn'"),
        ("train {train} -o {out} -m knn --set k", "NAME=VALUE"),
        ("train {train} -o {out} -m knn --set q=1", "no setting 'q'"),
        ("train {train} -o {out} -m knn --set method=c45", "not a setting"),
        ("train {train} -o {out} -m knn --max-kb 1", "budget"),
        ("train {train}", "--output"),
        ("trian", "trian"),
        ("evaluate {model_file} {test} --window 0", "--window"),
        ("evaluate {model_file}", "test scans"),
        ("evaluate {model_file} {test} --folds 3", "already trained"),
        ("evaluate {model_file} {model_file}", "site.floc"),
        ("evaluate {train} -m knn --hold-out days", "too few days"),
        ("compare", "nothing to compare"),
        ("compare {train} -m knn --csv {train}", "also an input"),
        ("compare {train} -m knn --seed -1", "seed"),
        ("locate {train} {test}", "train.csv"),
        ("locate {model_file} {test} --live", "--live"),
        ("inspect missing.floc", "missing.floc"),
    ],
)
def test_bad_input_ends_in_one_sentence(site, tmp_path, line, cause):
    words = [word.format(**vars(site), out=tmp_path / "m") for word in line.split()]
    status, out, err = run(*words)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("fastloc: ")
    assert cause in err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_names_every_option(command):
    pages = Path(__file__).parents[2] / "docs" / "reference"
    reference = "".join(
        (pages / f"{n}.md").read_text("utf-8") for n in ("commands", "input-formats")
    )
    for names in re.findall(r"^  ((?:-\w, )?--[\w-]+)", run(command, "--help").out, re.MULTILINE):
        assert "--help" in names or any(f"`{name}" in reference for name in names.split(", "))


@pytest.mark.parametrize(
    ("command", "option"), [("train", "-o"), ("compare", "--csv"), ("compare", "--report")]
)
def test_an_output_replaces_its_own_kind_but_never_a_survey(site, tmp_path, command, option):
    output = tmp_path / "out"
    quick = ["--seconds", 0.001] if command == "compare" else []
    arguments = command, site.train, "-m", "radar", *quick, option, output
    assert [run(*arguments).status for _ in range(2)] == [0, 0]
    output.write_bytes(site.test.read_bytes())
    assert "exists and is not" in run(*arguments).err
    assert output.read_bytes() == site.test.read_bytes()


def test_the_demo_replaces_a_model_but_never_a_survey(site, tmp_path):
    arguments = "demo", "-m", "knn", "-o", (output := tmp_path / "out")
    assert [run(*arguments).status for _ in range(2)] == [0, 0]
    output.write_bytes(site.test.read_bytes())
    assert "exists and is not a model" in run(*arguments).err
    assert output.read_bytes() == site.test.read_bytes()


@pytest.mark.parametrize("name", ["out.svg", "out.png"])
def test_curves_replace_a_figure_but_never_a_survey(site, tmp_path, name):
    fastloc.train(site.survey, "cascade").save(model := tmp_path / "cascade.floc")
    arguments = "inspect", model, "--curves", (output := tmp_path / name)
    assert [run(*arguments).status for _ in range(2)] == [0, 0]
    output.write_bytes(site.test.read_bytes())
    assert "exists and is not a figure" in run(*arguments).err


def test_slips_in_the_arguments_are_named(site, tmp_path):
    out = tmp_path / "out"
    assert "two outputs" in run("compare", site.train, "--csv", out, "--report", out).err
    assert "is a folder" in run("train", site.train, "-o", tmp_path).err
    assert "is a model" in run("evaluate", site.test, site.model_file).err
    assert "no setting 'method'" in run("evaluate", site.train, "-m", "knn:method=3").err


def test_an_interrupt_that_a_callback_swallows_still_ends_quietly(site, tmp_path, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    def train(*arguments, **settings):
        ctypes.CFUNCTYPE(None)(interrupt)()
        raise RuntimeError("no compiled object yet")

    monkeypatch.setattr(fastloc, "train", train)
    assert run("train", site.train, "-o", tmp_path / "out").status == 130


def test_two_surveys_are_checked_for_drift_and_a_note_is_said_once(site, tmp_path):
    renamed, gappy = tmp_path / "renamed.jsonl", tmp_path / "gappy.jsonl"
    fastloc.write(site.scans.replace(aps=["new", *site.scans.aps[1:]]), renamed)
    assert "Vanished APs" in run("evaluate", site.train, renamed, "-m", "knn").out
    fastloc.write(site.survey.replace(position=None, zone=[None, *site.survey.zone[1:]]), gappy)
    result = run("compare", gappy, site.test, "-m", "knn", "-m", "radar", "--seconds", 0.001)
    assert result.err.count("Left out") == 1
