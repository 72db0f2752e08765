from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastloc
from fastloc.base.text import byte_size, columns, printable
from fastloc.cli import options
from fastloc.cli.terminal import print_json, print_note, print_result

if TYPE_CHECKING:
    from fastloc.export import Export


@click.command()
@click.argument("model_file", metavar="[MODEL]", type=Path, required=False)
@options.path("-o", "--output", metavar="FOLDER", required=True, help="The folder to write.")
@click.option("--runtime", is_flag=True, help="Write libfastloc, which opens any model file.")
@click.option("--name", help="The prefix of every C name. The default is the folder's name.")
@click.option("--max-kb", type=float, help="Refuse a model larger than this.")
@click.option(
    "--all-engines", is_flag=True, help="Include every engine, to open any model at run time."
)
@click.option(
    "--target",
    metavar="CHIP",
    help="Print the sizes for cortex-m0plus, cortex-m4 (the default), esp32c3, esp32 or esp8266.",
)
@click.option("--section", metavar="NAME", help="The linker section for the model's array.")
@click.option("--force", is_flag=True, help="Overwrite your own files and edits.")
@options.as_json
def export(
    model_file: Path | None, output: Path, runtime: bool, force: bool, as_json: bool, **rest: Any
) -> None:
    """Write a model, or the runtime alone, as C for servers, phones, browsers and chips."""
    if runtime == (model_file is not None):
        raise click.UsageError("give either a MODEL or --runtime.")
    given = {name: value for name, value in rest.items() if value is not None}
    if model_file is not None:
        _export_model(model_file, output, force, as_json, {"target": "cortex-m4"} | given)
        return
    if unused := [name for name in given if name != "all_engines"]:
        raise click.UsageError(f"--{unused[0].replace('_', '-')} needs a MODEL, not --runtime.")
    _report_kept(output, fastloc.export_runtime(output, force=force))
    header = output / "src" / "fastloc.h"
    if as_json:
        print_json({"name": "fastloc", "header": str(header)})
    else:
        print_result(f"Wrote libfastloc to {printable(output)}. Start at {printable(header)}.")


def _export_model(
    model_file: Path, output: Path, force: bool, as_json: bool, settings: dict[str, Any]
) -> None:
    from fastloc.export import load_any

    model = load_any(model_file)
    written = fastloc.export_c(model, output, force=force, **settings)
    _report_kept(output, written.kept)
    sizes = written.sizes
    if sizes.image_in_ram:
        print_note(f"The model will be copied to RAM, where it takes {byte_size(sizes.image)}.")
    if as_json:
        names = {"name": written.name, "header": str(written.header), "target": settings["target"]}
        run = written.measured._asdict() if written.measured else None
        totals = {"flash": sizes.flash, "ram": sizes.ram}
        print_json(names | totals | sizes._asdict() | {"measured": run})
        return
    _print_sizes(written, isinstance(model, fastloc.Model), settings["target"])
    print_result(
        f"Wrote {printable(output)}. Start at {printable(written.header)}; `make check` tests it."
    )


def _report_kept(output: Path, files: list[str]) -> None:
    for file in files:
        print_note(f"Kept your edits to {output / file}.")


def _print_sizes(written: "Export", locates: bool, target: str) -> None:
    from fastloc.export.chips import chip_named
    from fastloc.export.sizes import TYPICAL_READINGS

    sizes, chip = written.sizes, chip_named(target).title
    model, code, stack = map(byte_size, (sizes.image, sizes.code, sizes.stack))
    in_ram = "the model, the scratch memory" if sizes.image_in_ram else "the scratch memory"
    load = f"{TYPICAL_READINGS} readings" if locates else "one row"
    rows = [
        ("Flash", sizes.flash, f"{model} of model, and about {code} of code on {chip}"),
        ("RAM", sizes.ram, f"{in_ram}, and about {stack} of stack"),
        ("Scratch", sizes.scratch, f"for {load}; see {written.name.upper()}_SCRATCH_BYTES"),
    ]
    print_result(columns([(what, byte_size(size), detail) for what, size, detail in rows], "<><"))
    if run := written.measured:
        print_result(
            f"For comparison, our {byte_size(run.model_bytes)} {run.method} model of {run.site} "
            f"takes {run.instructions:,} instructions a fix on an emulated {run.processor}."
        )
    elif locates:
        print_result(f"We have not measured this method's instructions on {chip}.")
