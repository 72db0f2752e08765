"""The same imported forest and the same MLP, in fastloc and in ONNX Runtime, on one thread."""

from itertools import product

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

import fastloc
from benchmarks.peers.trees import onnx_graph, onnx_session
from benchmarks.timing import each, print_table, race, read_site, versus
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import CoordinateNet, Features
from fastloc.methods import registry
from fastloc.methods.fitting import features_of

ROWS = 4096  # drawn from the test scans


def site(name):
    survey, test = read_site(name)
    survey = survey[survey.readings.lengths > 0].sample(per_point=10)
    test = test.with_aps(survey.aps)
    test = test[test.readings.lengths > 0]
    return survey, test[np.random.default_rng(0).integers(len(test), size=ROWS)]


def table_rows(label, one, many, rows, session, output, inputs):
    times = race(
        {
            "one": each(one, list(rows)),
            "peer's one": each(
                lambda row: session.run([output], {"X": row}), list(inputs[:, None])
            ),
            "batch": (lambda: many(rows), len(rows)),
            "peer's batch": (lambda: session.run([output], {"X": inputs}), len(rows)),
        }
    )
    return [
        [label, kind, *versus(times[kind], times[f"peer's {kind}"])] for kind in ("batch", "one")
    ]


def forest_rows(name):
    survey, test = site(name)
    labels = survey.zone.astype(str) if name == "Miskolc" else survey.floor.astype(int)
    table, rows = (np.nan_to_num(each.rss, nan=-99) for each in (survey, test))
    trees = RandomForestClassifier(170, random_state=0).fit(table, labels)
    forest = fastloc.compile(trees)
    assert (forest.predict(rows) == trees.predict(rows)).all()
    session = onnx_session(to_onnx(trees, table[:1], options={"zipmap": False}))
    label = f"170 trees, {name}"
    return table_rows(label, forest.predict_one, forest.predict, rows, session, "label", rows)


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
    label = f"MLP {shape}, {name}"
    return table_rows(label, model.locate, model.locate_many, test.rss, session, "Y", inputs)


if __name__ == "__main__":
    rows = [row for name in ("Miskolc", "UJIIndoorLoc") for row in forest_rows(name)]
    for name, hidden in product(("Miskolc", "UJIIndoorLoc"), (20, 256)):
        rows += mlp_rows(name, hidden)
    print_table(["model", "call", "fastloc", "ONNX Runtime"], rows)
