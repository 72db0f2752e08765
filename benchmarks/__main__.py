"""Measure a results page again: `python -m benchmarks PAGE [EXPERIMENT]...`."""

import click

from benchmarks import pages, results


@click.command(help=__doc__)
@click.argument("page", type=click.Choice(pages.NAMES))
@click.argument("experiments", nargs=-1)
@click.option("--only", multiple=True, help="Measure only this value of the CSV's first column.")
@click.option("--redraw", is_flag=True, help="Measure nothing; only redraw from the CSV files.")
def main(page, experiments, only, redraw):
    available = pages.module_of(page).EXPERIMENTS
    if not available.keys() >= set(experiments):
        raise click.UsageError(f"the experiments of {page} are {', '.join(available)}")
    if only and len(experiments) != 1:
        raise click.UsageError("--only needs exactly one experiment")
    for name in [] if redraw else experiments or available:
        rows = results.measure(available[name], only)
        results.save(pages.csv_file(page, name), rows, keep_others=bool(only))
    pages.redraw(page)


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
