"""A call from Java and from JavaScript, side by side with the same call from C."""

import json
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import fastloc
from benchmarks import targets
from benchmarks.peers.embedding import shared_library
from benchmarks.sites import read_site
from benchmarks.timing import Lap, on_cpu, race

WORKERS = Path(targets.__file__).parent
WARM_UP_LAPS = 60  # for the JIT compilers
C_LOOP = """
#include <string.h>
#include "fastloc.h"

static _Alignas(64) char image[1 << 24], scratch[1 << 17];
static const floc_model *model;

int open_model(const char *bytes, int size)
{
    return fastloc_open(memcpy(image, bytes, size), size, &model);
}

void run(const fastloc_reading *readings, const int64_t *starts, int scans)
{
    fastloc_fix fix;
    for (int at = 0; at < scans; at++)
        fastloc_locate(model, readings + starts[at], starts[at + 1] - starts[at], scratch,
                       sizeof scratch, &fix);
}
"""


def lap_of(worker, way):
    """A worker answers the name of a way to call with its CPU time for all the scans."""
    print(way, file=worker.stdin, flush=True)
    return Lap(float(worker.stdout.readline()) / 1e9)


def race_on(model, test, jar, in_c):
    assert in_c.open_model(model.to_bytes(), model.size) == 0
    readings, starts = targets.readings_of(test), test.readings.starts
    scans = [test.scan(at) for at in range(len(test))]
    model.save("site.floc")
    Path("scans.json").write_text(json.dumps(scans))
    lines = (" ".join(f"{ap} {dbm}" for ap, dbm in scan.items()) + "\n" for scan in scans)
    Path("scans.txt").write_text("".join(lines))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as workers:
        java, node = (
            workers.enter_context(subprocess.Popen(command, **pipes))
            for command in (
                ["java", "-cp", jar, WORKERS / "Laps.java"],
                ["node", WORKERS / "laps.mjs"],
            )
        )
        laps = {
            "c_s": on_cpu(lambda: in_c.run(readings.ctypes, starts.ctypes, len(test))),
            "java_scan_s": partial(lap_of, java, "scan"),
            "java_map_s": partial(lap_of, java, "map"),
            "node_s": partial(lap_of, node, "records"),
        }
        contenders = {name: (lap, len(test)) for name, lap in laps.items()}
        race(contenders, WARM_UP_LAPS)
        return race(contenders, rounds=61, warm=0.01)


def calls():
    library = Path("library").resolve()
    fastloc.export_runtime(library)
    targets.run("make -C", library, "wasm")
    jar = targets.build_jar(library)
    [archive] = library.rglob("libfastloc.a")  # the same build that Java calls
    in_c = shared_library(library / "loop.so", C_LOOP, f"-I{library / 'src'}", archive)
    for site in "Mannheim", "mall-f1":
        survey, test = read_site(site)
        test = test[test.readings.lengths > 0]
        model = fastloc.train(survey.sample(per_point=5))
        row = {"site": site, "aps_per_scan": test.readings.lengths.mean()}
        yield row | race_on(model, test, jar, in_c)
