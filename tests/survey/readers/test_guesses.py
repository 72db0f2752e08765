"""Tables that are easy to misread, and advice that must lead to the right survey."""

import json
import re
import shlex

import pytest

import fastloc
from tests.survey.readers.contents import field, scans
from tests.survey.readers.samples import A, B, C

THREE = {A: -50, B: -60, C: -70}


def long_table(header, row, count=4):
    """`row` is a template, filled in for each of THREE's readings in each scan."""
    rows = (
        row.format(scan=scan, room="ab"[scan // 2 % 2], ap=ap, n=n, rssi=level - scan)
        for scan in range(count)
        for n, (ap, level) in enumerate(THREE.items())
    )
    return "\n".join([header, *rows, ""])


def test_an_ap_s_own_name_or_position_is_not_the_scan_s_label(read):
    survey = read(long_table("room,bssid,device,x,y,rssi", "{room},{ap},net{n},{n},{n},{rssi}"))
    assert (len(survey), survey.device, survey.position) == (4, None, None)


def test_an_address_names_the_ap_before_a_network_s_name(read):
    survey = read(long_table("room,ssid,hw,rssi", "{room},office,{ap},{rssi}"))
    assert scans(survey)[0] == THREE


def test_the_level_is_the_column_in_dbm(read):
    survey = read(long_table("room,mac,signal,level", "{room},{ap},7{n},{rssi}"))
    assert scans(survey)[0] == THREE


def test_an_ibeacon_is_named_by_major_and_minor(read):
    survey = read(long_table("room,major,minor,rssi", "{room},1{n},5,{rssi}"))
    assert survey.aps == ("10-5", "11-5", "12-5")


def test_a_long_table_whose_ap_column_is_unknown_is_refused_with_its_name(read):
    text = long_table("room,sender,rssi", "{room},node {n},{rssi}")
    with pytest.raises(fastloc.SurveyError, match="--column ap=sender"):
        read(text)
    assert read(text, columns={"ap": "sender"}).rss.shape == (4, 3)


def test_scans_sorted_by_level_may_repeat_a_network(read):
    scan = "a,office,-40\na,guest,-50\na,office,-60\na,lab,-70\n"
    assert (
        scans(read("room,ssid,rssi\n" + scan * 3))
        == [{"office": -50, "guest": -50, "lab": -70}] * 3
    )


def test_a_repeated_network_in_a_stamped_scan_is_averaged(read):
    rows = (
        f"{1711029900 + 5 * at},{ssid},{level}\n"
        for at in range(4)
        for ssid, level in (("office", -40), ("guest", -70), ("office", -60), ("lab", -45))
    )
    assert read("time,ssid,rssi\n" + "".join(rows)).rss.shape == (4, 3)


def test_one_word_of_a_network_s_name_does_not_rule_it_out(read):
    survey = read("room,Max's iPhone,Home,AP1_mean,AP1_std\na,-50,-60,-70,2\nb,-55,-65,-75,3\n")
    assert set(survey.aps) == {"Max's iPhone", "Home", "AP1"}


@pytest.mark.parametrize("name", ["n/a", "(hidden network)", "Not available", "<unknown ssid>"])
def test_a_placeholder_is_no_ap(read, name):
    assert read(f"scan,ssid,rssi\n1,home,-50\n1,{name},-60\n").aps == ("home",)


def test_two_fill_values(read):
    rows = (
        f"a,{-40 - at},{-100 if at % 5 else -50},{-100 if at % 9 else -130}\n" for at in range(40)
    )
    assert read("room,ap1,ap2,ap3\n" + "".join(rows)).readings.values.min() == -79


def test_a_missing_gps_fix_is_no_position(read):
    survey = read("lat,lon,ap1\n48.1,11.5,-50\n0,0,-51\n48.1001,11.5001,-52\n")
    assert field(survey, "position")[1] == [None, None]


def test_a_date_written_as_one_number(read):
    assert read("date,ap1\n20240321,-50\n").time[0] == 1710979200


def test_a_list_of_numbers_under_a_place_s_name_is_a_position(read):
    survey = read(json.dumps({"coords": [1.5, 2], "wifi": THREE}))
    assert field(survey, "position") == [[1.5, 2]]


def test_a_unit_may_be_any_word_of_a_name(read):
    assert field(read("cm_x,cm_y,ap1\n150,200,-50\n"), "position") == [[1.5, 2]]


def test_a_torn_list_in_a_cell_is_refused(read):
    text = f"room,ap1,seen\na,-50,\"[['{A}', -50]]\"\nb,-60,\"[['{A}', -50], ['{B}\"\n"
    with pytest.raises(fastloc.SurveyError, match=r"line 3.*--column ignore=seen"):
        read(text)
    assert read(text, columns={"ignore": "seen"}).aps == ("ap1",)


def test_several_readings_in_a_level_s_cell_are_an_unknown_layout(read):
    with pytest.raises(fastloc.SurveyError, match="layout is unknown"):
        read("room,ap1,ap2\na,-50|-51,-60\nb,-52|-53,-61\n")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("ap1,ap2,y\n-50,-60,1\n-55,-65,2\n", "--column zone=y"),
        ("u,v,ap1\n" + "0,0,-50\n0,1,-51\n1,1,-52\n" * 2, "--column x=[uv] --column y=[uv]"),
        ("ap1,RP_ID\n-50,1\n-51,1\n-52,2\n", "--column zone=RP_ID"),
    ],
)
def test_the_likely_label_is_named(read, text, advice):
    try:
        said = " ".join(read(text).notes)
    except fastloc.SurveyError as error:
        said = str(error)
    assert re.search(advice, said)


@pytest.mark.parametrize(
    ("names", "label", "expected"),
    [
        (["hall_1", "hall_2", "bath_1"], "zone", ["bath", "hall", "hall"]),
        (["hall/one", "hall/two", "bath/one"], "zone", ["bath", "hall", "hall"]),
        (["x0_y1.5", "x2_y-3"], "position", [[0, 1.5], [2, -3]]),
    ],
)
def test_the_advised_template_labels_the_files(tmp_path, names, label, expected):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").write_text("ap1,ap2\n-50,-60\n")
    (template,) = shlex.split(
        re.search(r"--file-labels (\S+)", fastloc.read(tmp_path).notes[-1])[1]
    )
    assert field(fastloc.read(tmp_path, file_labels=template), label) == expected


def test_folders_called_train_and_test_are_not_mixed(tmp_path):
    for name in ("train", "test"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "scans.csv").write_text(f"room,ap1\n{name},-50\n")
    with pytest.raises(fastloc.SurveyError, match="--split"):
        fastloc.read(tmp_path)
    assert field(fastloc.read(tmp_path, split="test"), "zone") == ["test"]


def test_files_without_a_header_must_have_equally_many_aps(tmp_path):
    (tmp_path / "a.csv").write_text("-50,-60,hall\n")
    (tmp_path / "b.csv").write_text("-50,-60,-70,bath\n")
    with pytest.raises(fastloc.SurveyError, match="give each file a header"):
        fastloc.read(tmp_path)


def test_a_time_for_each_reading_is_left_out_with_a_note(tmp_path):
    for kind, row in {"rss": "-50,-60", "crd": "1,2,0", "tms": "1711029900,1711029901"}.items():
        (tmp_path / f"site_{kind}.csv").write_text(f"{row}\n" * 2)
    survey = fastloc.read(tmp_path / "site_rss.csv")
    assert survey.time is None
    assert "several times a scan" in " ".join(survey.notes)


def test_levels_that_happen_to_fall_do_not_cut_scans(read):
    levels = [(-45, -55, -65, -75)] * 4 + [(-55, -65, -75, -45)] * 4 + [(-65, -75, -45, -55)] * 4
    rows = (f"{ap},{level}\n" for scan in levels for ap, level in zip("dacb", scan, strict=True))
    assert read("ssid,rssi\n" + "".join(rows)).rss.shape == (12, 4)


def test_a_label_on_only_the_first_reading_is_the_whole_scan_s(read):
    survey = read("room,ssid,rssi\n" + "hall,a,-50\n,b,-60\n" * 2 + "bath,a,-70\n,b,-40\n")
    assert (survey.rss.shape, field(survey, "zone")) == ((3, 2), ["hall", "hall", "bath"])


def test_scans_without_a_place_are_counted(read):
    assert "Scans with a blank place: 2" in " ".join(read("room,ap1\na,-50\n,-51\n,-52\n").notes)


def test_a_second_time_is_no_zone(read):
    row = "{ap},2024-03-01 10:00:00,2024-03-01 10:0{scan}:05,{rssi}"
    assert read(long_table("BSSID,First time seen,Last time seen,Power", row)).zone is None


def test_android_s_time_since_boot_is_in_microseconds(read):
    survey = read(long_table("bssid,level,timestamp", "{ap},{rssi},81{scan}0{n}00000"))
    assert field(survey, "time") == [8100, 8110, 8120, 8130]


def test_samples_side_by_side_are_not_aps(read):
    with pytest.raises(fastloc.SurveyError, match="transpose"):
        read(long_table("room,bssid,rssi1,rssi2", "{room},{ap},{rssi},{rssi}"))


def test_xml_is_an_unknown_layout(read):
    with pytest.raises(fastloc.SurveyError, match="layout is unknown"):
        read(long_table("<all>", '<ap at="{room}" mac="{ap}" dbm="{rssi}"/>', 12) + "<a b c d e>")
