"""The npm package, under Node and in a browser."""

import json
import os
import shutil
import signal
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from threading import Thread

import numpy as np
import pytest

import fastloc
from benchmarks.targets import STRICT, Target, run
from tests.export.tools import make, require, require_working, times_of, track

SUPPORT = Path(__file__).parent / "support"
WASM = Target(
    "clang --target=wasm32 -msimd128 -nostdlib -Wl,--no-entry,--export-all",
    "node -e new(WebAssembly.Module)(require('fs').readFileSync(process.argv[1]))",
)
SIMD_FUNCTION = "void twice(float __attribute__((vector_size(16))) *x) { *x += *x; }"
MAIN = """import * as fastloc from "%s";
import { replay } from "./replay.mjs";
import job from "./job.mjs";
const answers = JSON.stringify(await replay(fastloc, job));
"""
PAGE = """<script>
const report = (body) => fetch("/", { method: "POST", body });
onerror = report;
</script>
<script type="module">%s report(answers);</script>
"""
CHROMIUM = [
    *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
REPORTS = Queue()


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        REPORTS.put(self.rfile.read(int(self.headers["Content-Length"])).decode())


@pytest.fixture(scope="module")
def app(models, windows, tmp_path_factory):
    """A project that has installed libfastloc's package, with every model and the scans."""
    require_working(WASM, SIMD_FUNCTION)
    require("npm", "make")
    folder = tmp_path_factory.mktemp("app")
    fastloc.export_runtime(folder / "library")
    flags = f"WASM_CFLAGS=-std=c99 -O2 -msimd128 {STRICT}"
    package = run("env", flags, "npm", "pack", "--silent", "--offline", "./library", cwd=folder)
    (folder / "package.json").write_text("{}")
    run("npm install --offline --no-audit", f"./{package.strip()}", cwd=folder)

    for method, model in models.items():
        model.save(folder / f"{method}.floc")
    plain = [[scans, None if np.isnan(heading) else heading] for scans, heading in windows]
    job = {"methods": list(models), "windows": plain, "times": times_of(windows)}
    (folder / "job.mjs").write_text(f"export default {json.dumps(job)};")
    for file in "replay.mjs", "sources.mjs", "user.mts":
        shutil.copy(SUPPORT / file, folder)
    return folder


@pytest.fixture(scope="module")
def url(app):
    handler = partial(Handler, directory=app)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def values(fixes):
    return [list(fix.as_dict().values()) for fix in fixes]


def check_answers(answers, models, windows):
    for method, model in models.items():
        assert answers["fixes"][method] == values(model.locate(*each) for each in windows), method
    model = models["auto"]
    tracked = track(model, [*windows, ([{}], None)], [*times_of(windows), None])
    assert answers["track"] == values(tracked[:-1])
    assert fastloc.Tracker(model, state=bytes(answers["state"])).update({}) == tracked[-1]
    described = [answers[part] for part in ("aps", "labels", "note")]
    assert described == [list(model.aps), list(model.labels), model.note]


def test_every_method_gives_pythons_fixes_under_node(app, models, windows):
    (app / "main.mjs").write_text(MAIN % "fastloc" + "console.log(answers);")
    check_answers(json.loads(run("node main.mjs", cwd=app)), models, windows)


def test_every_method_gives_pythons_fixes_in_chromium(app, url, models, windows, tmp_path):
    require("chromium")
    script = MAIN % "./node_modules/fastloc/extras/fastloc.mjs"
    (app / "index.html").write_text(PAGE % script)
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [*CHROMIUM, *as_root, f"--user-data-dir={tmp_path}", url]
    with subprocess.Popen(command, start_new_session=True) as browser:
        try:
            report = REPORTS.get(timeout=120)
        finally:
            os.killpg(browser.pid, signal.SIGKILL)  # an orderly exit has no time limit
    assert report.startswith("{"), report
    check_answers(json.loads(report), models, windows)


def test_the_types_are_strict(app):
    require("tsc")
    assert run("tsc --strict --noEmit --module nodenext --lib es2020 user.mts", cwd=app) == ""


def test_a_models_export_loads_from_any_source_and_refuses_bad_input(app, url, models):
    model = models["c45"]
    fastloc.export_c(model, app / "site")
    make(app / "site", "wasm", WASM_CFLAGS=f"-std=c99 -O0 -msimd128 {STRICT}")
    fix = json.loads(run("node sources.mjs", url, cwd=app))
    assert [list(fix.values())] == values([model.locate({model.aps[1]: -50, model.aps[2]: -70})])
