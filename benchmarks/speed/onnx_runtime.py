"""The same imported forest and the same MLP, in fastloc and in ONNX Runtime, on one thread."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

import fastloc
from benchmarks.peers.trees import onnx_graph, onnx_session
from benchmarks.sites import read_site
from benchmarks.timing import each, race
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import CoordinateNet, Features
from fastloc.methods import registry
from fastloc.methods.fitting import features_of

SITES = "Miskolc", "UJIIndoorLoc"
ROWS = 4096  # drawn from the test scans


def site(name):
    survey, test = read_site(name)
    survey = survey[survey.readings.lengths > 0].sample(per_point=10)
    test = test.with_aps(survey.aps)
    test = test[test.readings.lengths > 0]
    return survey, test[np.random.default_rng(0).integers(len(test), size=ROWS)]


def timed_rows(label, one, many, rows, session, output, inputs):
    times = race(
        {
            "single": each(one, list(rows)),
            "peer's single": each(
                lambda row: session.run([output], {"X": row}), list(inputs[:, None])
            ),
            "batch": (lambda: many(rows), len(rows)),
            "peer's batch": (lambda: session.run([output], {"X": inputs}), len(rows)),
        },
        rounds=15,
        warm=0.02,  # a batch is short, and its time would depend on which contender ran before it
    )
    return [
        label | {"call": kind, "fastloc_s": times[kind], "onnx_runtime_s": times[f"peer's {kind}"]}
        for kind in ("batch", "single")
    ]


def forest_rows(name):
    survey, test = site(name)
    labels = survey.zone.astype(str) if name == "Miskolc" else survey.floor.astype(int)
    table, rows = (np.nan_to_num(each.rss, nan=-99) for each in (survey, test))
    trees = RandomForestClassifier(170, random_state=0).fit(table, labels)
    forest = fastloc.compile(trees)
    assert (forest.predict(rows) == trees.predict(rows)).all()
    session = onnx_session(to_onnx(trees, table[:1], options={"zipmap": False}))
    label = {"site": name, "trees": len(trees)}
    return timed_rows(label, forest.predict_one, forest.predict, rows, session, "label", rows)


def onnx_net(layers):
    nodes, constants, value = [], [], "X"
    for at, layer in enumerate(layers):
        for name, array in ((f"w{at}", layer.weights), (f"b{at}", layer.biases)):
            constants.append(numpy_helper.from_array(np.float32(array), name))
        total = "Y" if at == len(layers) - 1 else f"total{at}"
        nodes.append(helper.make_node("Gemm", [value, f"w{at}", f"b{at}"], [total]))
        if total != "Y":
            value = f"hidden{at}"
            nodes.append(helper.make_node(layer.activation.title(), [total], [value]))
    return onnx_session(onnx_graph(nodes, len(layers[0].weights), TensorProto.FLOAT, constants))


def mlp_rows(name, hidden):
    """fastloc goes from levels in dBm to a fix; ONNX Runtime is handed the finished features."""
    survey, test = (
        each.replace(zone=None, floor=None, building=None, heading=None) for each in site(name)
    )
    steps = registry.fit(survey, "mlp", hidden=hidden, epochs=30).steps
    features, net = (
        next(step for step in steps if isinstance(step, kind)) for kind in (Features, CoordinateNet)
    )
    model, session = fastloc.Model(assemble(steps, survey, {})), onnx_net(net.layers)
    inputs = features_of(test, features).to_dense(0)
    expected = session.run(["Y"], {"X": inputs})[0]
    np.testing.assert_allclose(model.locate_many(test).position, expected, rtol=1e-6, atol=1e-2)
    shape = "-".join(str(len(layer.weights)) for layer in net.layers) + f"-{expected.shape[1]}"
    label = {"site": name, "layers": shape}
    return timed_rows(label, model.locate, model.locate_many, test.rss, session, "Y", inputs)


def random_forests(sites=SITES):
    for name in sites:
        yield from forest_rows(name)


def mlps(sites=SITES):
    for name in sites:
        for hidden in (20, 256):
            yield from mlp_rows(name, hidden)
