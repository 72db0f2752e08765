"""The sizes that an export states for a chip, and where its model lands."""

import json

import pytest

import fastloc
from benchmarks import targets
from benchmarks.targets import CORTEX_M4, STRICT, XTENSA_LX106, run
from tests.cli.running import run as run_command
from tests.export.tools import require, require_working

BUILDS = {
    "Cortex-M0+": (targets.CORTEX_M0_PLUS, "knn"),
    "cortex-m4": (CORTEX_M4, "auto"),
    "ESP32-C3": (targets.RV32IMC, "imported"),
    "esp8266": (XTENSA_LX106, "c45"),
}


@pytest.mark.parametrize("chip", BUILDS)
def test_the_stated_code_size_is_near_the_truth(chip, models, tmp_path):
    """If this fails after the runtime has changed, run `python -m benchmarks embedding chips`."""
    target, method = BUILDS[chip]
    require(target.compiler)
    model = models[method]
    sizes = fastloc.export_c(model, tmp_path, name="site", target=chip).sizes
    inputs = *STRICT.split(), *targets.sources(tmp_path)
    flash = targets.flash(target, inputs, targets.LOCATING, tmp_path / "firmware")
    assert sizes.image == model.size
    assert sizes.code == pytest.approx(flash - model.size, rel=0.15)


def test_the_model_lands_in_the_chosen_section(models, tmp_path):
    require_working(CORTEX_M4)
    model = models["c45"]
    assert not fastloc.export_c(model, tmp_path, name="site", section=".qspi").sizes.image_in_ram
    run(f"{CORTEX_M4.compiler} {STRICT} -c src/site_image.c", cwd=tmp_path)
    run("arm-none-eabi-objcopy -O binary -j .qspi site_image.o qspi.bin", cwd=tmp_path)
    assert (tmp_path / "qspi.bin").read_bytes().startswith(model.to_bytes())


@pytest.mark.parametrize("options", [("--target", "esp8266"), ("--section", ".dram1.model")])
def test_a_model_that_lands_in_ram_is_counted_there(options, models, tmp_path):
    models["c45"].save(tmp_path / "model.floc")
    _, out, err = run_command("export", tmp_path / "model.floc", "-o", tmp_path, "--json", *options)
    assert json.loads(out)["ram"] > models["c45"].size
    assert "copied to RAM" in err


def test_refusals_write_nothing(tmp_path):
    large = fastloc.train(fastloc.simulate()[0], "knn")
    for options, message in [
        ({"target": "esp8266"}, "because it would be copied there, but an ESP8266 has 80 KB"),
        ({"target": "esp8266", "section": ".irom.text"}, "only in whole words"),
        ({"target": "z80"}, "choose from cortex-m0plus"),
        ({"section": '")))'}, "no section name"),
        ({"section": ".bss"}, "no initial content"),
    ]:
        with pytest.raises(fastloc.InputError, match=message):
            fastloc.export_c(large, tmp_path / "site", **options)
    assert not (tmp_path / "site").exists()


def test_instructions_are_quoted_only_where_they_were_measured(models, tmp_path):
    models["knn"].save(tmp_path / "model.floc")
    command = "export", tmp_path / "model.floc", "-o", tmp_path, "--target"
    assert "instructions a fix on an emulated RV32IMC" in run_command(*command, "esp32c3")[1]
    assert (
        "not measured this method's instructions on an ESP32" in run_command(*command, "esp32")[1]
    )
