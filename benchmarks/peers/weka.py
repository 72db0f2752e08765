"""Running Debian's Weka as a program, to time it and to compare its answers with ours."""

import gzip
import subprocess
from pathlib import Path

import numpy as np

JAR = Path("/usr/share/java/weka.jar")
J48 = "weka.classifiers.trees.J48"
ADABOOST = "weka.classifiers.meta.AdaBoostM1"


def run(*arguments, java=()):
    command = ["java", *java, "-cp", JAR, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def write_arff(path, X, y, n_classes, categories, weights):
    def nominal(count):
        return "{" + ",".join(map(str, range(count))) + "}"

    kinds = [nominal(categories[i]) if i in categories else "numeric" for i in range(X.shape[1])]
    lines = ["@relation table"]
    lines += [f"@attribute a{i} {kind}" for i, kind in enumerate([*kinds, nominal(n_classes)])]
    lines += ["@data"]
    for row, weight in zip(np.c_[X, y].astype(int).tolist(), weights.tolist(), strict=True):
        lines.append(",".join(map(str, row)) + f",{{{weight!r}}}")
    path.write_text("\n".join(lines) + "\n")


def read_mannheim(path):
    """The rows and class numbers of one of the Mannheim samples, whose classes are p0, p1, ..."""
    with gzip.open(path, "rt") as file:
        rows = (line.replace("p", "") for line in file if not line.startswith("@"))
        table = np.loadtxt(rows, delimiter=",")
    return table[:, :-1].copy(), table[:, -1].astype(int)
