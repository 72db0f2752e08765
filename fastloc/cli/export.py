from pathlib import Path

import click

import fastloc
from fastloc.base.text import byte_size, columns, printable
from fastloc.cli import options
from fastloc.cli.terminal import print_json, print_note, print_result


@click.command()
@options.model_file
@options.path("-o", "--output", metavar="FOLDER", required=True, help="The folder to write.")
@click.option("--name", help="The prefix of every C name. The default is the folder's name.")
@click.option("--max-kb", type=float, help="Refuse a model larger than this.")
@click.option(
    "--all-engines", is_flag=True, help="Include every engine, to open any model at run time."
)
@click.option("--force", is_flag=True, help="Overwrite your own files and edits.")
@options.as_json
def export(
    model_file: Path,
    output: Path,
    name: str | None,
    max_kb: float | None,
    all_engines: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Write a model as C for make, CMake, Arduino, ESP-IDF and WebAssembly."""
    from fastloc.export import export_c, load_any
    from fastloc.export.sizes import TYPICAL_READINGS

    model = load_any(model_file)
    written = export_c(
        model, output, name=name, max_kb=max_kb, all_engines=all_engines, force=force
    )
    for file in written.kept:
        print_note(f"Kept your edits to {output / file}.")
    sizes = written.sizes
    if as_json:
        totals = {"flash": sizes.flash, "ram": sizes.ram}
        print_json({"name": written.name, "header": str(written.header)} | totals | sizes._asdict())
        return
    load = f"{TYPICAL_READINGS} readings" if isinstance(model, fastloc.Model) else "one row"
    code = f"about {byte_size(sizes.code)} of code on a Cortex-M4"
    rows = [
        ("Flash", sizes.flash, f"{byte_size(sizes.image)} of model, and {code}"),
        ("RAM", sizes.ram, f"the scratch memory, and about {byte_size(sizes.stack)} of stack"),
        ("Scratch", sizes.scratch, f"for {load}; see {written.name.upper()}_SCRATCH_BYTES"),
    ]
    print_result(columns([(what, byte_size(size), detail) for what, size, detail in rows], "<><"))
    print_result(
        f"Wrote {printable(output)}. Start at {printable(written.header)}; `make check` tests it."
    )
