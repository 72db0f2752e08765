"""Locate every scan of a partitioned Parquet log on a Dask cluster.

    python examples/score_with_dask.py site.floc log/ fixes/ [tcp://scheduler:8786]

The log has a column of dBm for each AP, null where unheard, and perhaps a heading. Columns that
are not the model's APs are kept beside the fixes. Without an address, this machine does the work.
"""

import sys

import dask.dataframe as dd
from distributed import Client

import fastloc
from fastloc.survey.names import ap_key


def locate_partition(scans, model):
    known = set(map(ap_key, model.aps))  # a BSSID has many spellings
    aps = [name for name in scans.columns if ap_key(name) in known]
    if not aps:
        raise ValueError("no column of the log is an AP of the model")
    levels = scans[aps].astype("float32")
    fixes = model.locate_many(levels, heading=scans.get("heading"))
    fields = {name: getattr(fixes, name) for name in ("x", "y", "floor", "zone", "known")}
    answers = {name: values for name, values in fields.items() if values is not None}
    result = scans.drop(columns=aps).assign(**answers)
    return result.astype({"zone": "string"}) if "zone" in answers else result


def score(model_file, log_folder, fixes_folder, scheduler=None):
    model = fastloc.load(model_file)
    with Client(scheduler) if scheduler else Client(host="127.0.0.1", dashboard_address=None):
        log = dd.read_parquet(log_folder)
        # A model pickles as its image, so it travels to the workers like any other argument.
        columns = locate_partition(log.head(1), model)
        log.map_partitions(locate_partition, model, meta=columns).to_parquet(
            fixes_folder, write_index=False
        )


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    score(*sys.argv[1:])
