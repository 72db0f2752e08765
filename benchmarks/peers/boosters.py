"""Other engines for a LightGBM model. Each gets its rows in the form that it reads fastest."""

from collections.abc import Callable
from typing import NamedTuple

import daal4py
import lightgbm
import numpy as np
import tl2cgen
import treelite
import ydf
from onnx import TensorProto, helper

from benchmarks.peers.trees import Lleaves, onnx_graph, onnx_session
from benchmarks.timing import Lap, each
from fastloc.trees.flat_sums import flatten
from fastloc.trees.importers import import_trees
from fastloc.trees.nodes import LEAF

SINGLE_ROWS = 256
ydf.verbose(0)


class Engine(NamedTuple):
    results: np.ndarray  # values or probabilities, to check that it runs the same model
    batch: Callable  # predicts all the rows
    singles: Callable  # predicts SINGLE_ROWS rows, with a call for each
    compile_seconds: float | None = None


def engine_of(predict, rows, prepare=lambda rows: rows, compile_seconds=None):
    """The input is prepared before the timing starts."""
    table, singles = prepare(rows), [prepare(row[None]) for row in rows[:SINGLE_ROWS]]
    return Engine(
        predict(table), lambda: predict(table), each(predict, singles)[0], compile_seconds
    )


def with_lightgbm(file, rows):
    booster = lightgbm.Booster(model_file=file)
    return engine_of(lambda table: booster.predict(table, num_threads=1), rows)


def with_lleaves(file, rows):
    peer = Lleaves(file, rows, SINGLE_ROWS)
    laps = (lambda: Lap(peer.lap("batch"))), (lambda: Lap(peer.lap("one")))
    return Engine(peer.results, *laps, peer.compile_seconds)


def with_tl2cgen(file, rows):
    """With branch hints, from the very rows that it is timed on."""
    library, hints = file.with_suffix(".so"), file.with_suffix(".hints.json")
    if not library.exists():
        model = treelite.frontend.load_lightgbm_model(str(file))
        tl2cgen.annotate_branch(model, tl2cgen.DMatrix(rows), hints, nthread=1)
        settings = {"annotate_in": str(hints), "parallel_comp": 8}
        tl2cgen.export_lib(model, "gcc", library, settings, nthread=1)
    return engine_of(tl2cgen.Predictor(library, nthread=1).predict, rows, tl2cgen.DMatrix)


def with_onedal(file, rows):
    daal4py.daalinit(1)
    booster = lightgbm.Booster(model_file=file)
    model = daal4py.mb.convert_model(booster)
    is_classifier = booster.num_model_per_iteration() > 1
    predict = model.predict_proba if is_classifier else model.predict
    return engine_of(predict, rows, lambda table: table.astype("f4"))


def with_onnx_runtime(file, rows):
    model = import_trees(file).trees
    flat = flatten(model)
    feature, threshold, child, _ = flat.nodes
    tree = np.repeat(np.arange(len(flat.outputs)), np.diff(flat.starts))
    node, leaf = np.arange(len(tree)) - flat.starts[tree], feature == LEAF
    operator = helper.make_node(
        "TreeEnsembleRegressor",
        ["X"],
        ["Y"],
        domain="ai.onnx.ml",
        n_targets=len(model.base),
        post_transform="NONE" if model.classes is None else "SOFTMAX",
        nodes_treeids=tree.tolist(),
        nodes_nodeids=node.tolist(),
        nodes_featureids=np.where(leaf, 0, feature).tolist(),
        nodes_values=threshold.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_truenodeids=np.where(leaf, 0, child).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, child + 1).tolist(),
        target_treeids=tree[leaf].tolist(),
        target_nodeids=node[leaf].tolist(),
        target_ids=flat.outputs[tree[leaf]].tolist(),
        target_weights=flat.values[:, 0].tolist(),
    )
    session = onnx_session(onnx_graph([operator], model.n_features, TensorProto.FLOAT))
    return engine_of(lambda table: session.run(["Y"], {"X": table})[0], rows, np.float32)


def with_yggdrasil(file, rows):
    """It cannot import LightGBM's models, so a model of its own gets the same trees."""
    source, folder = import_trees(file).trees, file.with_suffix(".ydf")
    if not folder.exists():
        _yggdrasil_model(source, rows).save(str(folder))
    model = ydf.load_model(str(folder))

    def prepare(table):
        columns = {f"x{at}": column for at, column in enumerate(table.T.astype("f4", "C"))}
        return ydf.create_vertical_dataset(
            columns, data_spec=model.data_spec(), required_columns=[]
        )

    return engine_of(lambda table: model.predict(table, num_threads=1), rows, prepare)


def _yggdrasil_model(source, rows):
    scores = len(source.base)
    task = ydf.Task.REGRESSION if scores == 1 else ydf.Task.CLASSIFICATION
    learner = ydf.GradientBoostedTreesLearner("y", task, num_trees=1, validation_ratio=0.0)
    table = {f"x{at}": column for at, column in enumerate(rows.T)}
    model = learner.train(table | {"y": np.arange(len(rows)) % max(scores, 2)}, verbose=0)
    indices = {feature.name: feature.column_idx for feature in model.input_features()}
    columns = [indices[name] for name in table]

    def node_of(tree, at):
        if tree.feature[at] == LEAF:
            return ydf.tree.Leaf(ydf.tree.RegressionValue(1.0, tree.values[at, 0]))
        above = float(np.nextafter(np.float32(tree.threshold[at]), np.inf))
        condition = ydf.tree.NumericalHigherThanCondition(
            False, 0, columns[tree.feature[at]], above
        )
        children = node_of(tree, tree.right[at]), node_of(tree, tree.left[at])
        return ydf.tree.NonLeaf(None, condition, *children)

    for at, tree in enumerate(source.trees):
        if at < scores:
            model.set_tree(at, ydf.tree.Tree(node_of(tree, 0)))
        else:
            model.add_tree(ydf.tree.Tree(node_of(tree, 0)))
    model.set_initial_predictions(source.base)
    return model


PEERS = {
    "lleaves": with_lleaves,
    "TL2cgen": with_tl2cgen,
    "Yggdrasil": with_yggdrasil,
    "oneDAL": with_onedal,
    "ONNX Runtime": with_onnx_runtime,
    "LightGBM": with_lightgbm,
}
