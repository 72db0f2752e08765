"""A label is the same whether its accents are characters of their own or not."""

import numpy as np
import pytest

import fastloc
from fastloc.survey import fields
from fastloc.survey.editing import drop_places, rename_places

NFC, NFD = "caf\u00e9", "cafe\u0301"


def survey_of(*names):
    """Four scans for each name, and then four in the hall."""
    labels = np.repeat([*names, "hall"], 4)
    levels = np.where(labels == "hall", -80, -40) + np.arange(len(labels)) % 4
    position = np.c_[labels == "hall", np.arange(len(labels)) % 2] * (9, 1)
    return fastloc.Survey(
        levels[:, None], zone=labels, building=labels, device=labels, position=position
    )


def test_a_survey_holds_one_form():
    for survey in (
        survey_of(NFD, NFC),
        fastloc.Survey.concatenate([survey_of(NFD), survey_of(NFC)]),
    ):
        assert {*survey.zone, *survey.building, *survey.device} == {NFC, "hall"}
        assert survey.places.size == 4


@pytest.mark.parametrize("typed", [NFC, NFD, NFD.upper()])
def test_either_form_names_the_zone_to_edit(typed):
    survey = survey_of(NFD, NFC)
    assert set(drop_places(survey, [typed]).zone) == {"hall"}
    assert set(rename_places(survey, {typed: "bar"}).zone) == {"bar", "hall"}


def test_renaming_to_the_other_form_merges():
    assert set(rename_places(survey_of(NFC), {"hall": NFD}).zone) == {NFC}


def test_either_form_names_a_fine_zone():
    model = fastloc.train(survey_of(NFC), "hybrid", fine=NFD, classifier="c45", regressor="knn")
    assert model.note["fine_zones"] == [NFC]


@pytest.mark.parametrize("stored", [[NFD], [NFD, NFC]])
def test_an_older_model_keeps_its_form_and_is_scored_fairly(stored, monkeypatch):
    with monkeypatch.context() as older_release:
        older_release.setattr(fields, "to_nfc", str)
        image = fastloc.train(survey_of(*stored), "knn", k=1).to_bytes()
    model, test = fastloc.Model(image), survey_of(NFC)
    assert set(model.labels) == {*stored, "hall"}
    report = fastloc.evaluate(model, test)
    assert report.zone_hit_rate == report.building_hit_rate == 1
    assert report.ipin_score < 2
