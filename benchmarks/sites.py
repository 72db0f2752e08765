"""The public sites, each as a training survey and a test survey."""

import fastloc
from fastloc.datasets.files import data_folder
from fastloc.survey.splits import hold_out

DATA = data_folder().resolve()


def _split_in(folder):
    return f"{folder}/train.csv.gz", f"{folder}/test.csv.gz"


# Sites with coordinates, where each test scan is located on its own.
SITES = {
    "UJIIndoorLoc": ("ujiindoorloc/trainingData.csv.gz", "ujiindoorloc/validationData.csv.gz"),
    "CETC331": ("cetc331/Training_CETC331.csv.gz", "cetc331/Testing_CETC331.csv.gz"),
    **{name: _split_in(name.lower()) for name in ("DSI1", "LIB1", "TUT1", "TUT3", "TUT6")},
    **{name: _split_in(name.lower()) for name in ("MINT1", "UEXB1", "UEXB2", "UJIB2")},
    **{name: _split_in(name) for name in ("xu-library", "mall-f1", "mall-f6")},
    "csu-engr0": ("csu-engr0/op3.csv.gz", "csu-engr0/s7.csv.gz"),
    "uminho": ("uminho/2019-06-11.csv.gz", "uminho/2019-12-11.csv.gz"),
    "Miskolc": ("miskolc/train.csv", "miskolc/test.csv"),
    "Mannheim": ("mannheim/offline.final.trace.txt.gz", "mannheim/online.final.trace.txt.gz"),
}


def read_site(name):
    """Return a site's training survey and test survey, from CSV copies or the original files."""
    copies = [DATA / file for file in SITES[name]]
    if name.lower() in fastloc.datasets.names(include_manual=True) and not copies[0].exists():
        return fastloc.datasets.load(name, download=False)  # `make data` downloads them
    if not copies[0].exists():
        raise SystemExit(f"{copies[0]} is missing; docs/reference/datasets.md says how to make it")
    return tuple(map(fastloc.read, copies))


def uci_rooms():
    """Return the four UCI rooms, with the last 30% of each room's scans as the test survey."""
    whole = fastloc.read(DATA / "uci-rooms/wifi_localization.txt")
    split = hold_out(whole, 0.3, by="stretches")
    return whole[split.train], whole[split.test]
