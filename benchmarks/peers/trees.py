"""Convert fastloc's trees for two other engines: lleaves and ONNX Runtime."""

import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from fastloc.trees.nodes import LEAF

LLEAVES_HOME = Path(__file__).parents[2] / ".venv-lleaves"


def lightgbm_text(ensemble):
    """Write the trees as a LightGBM regressor. It cannot vote, so it sums the class numbers."""
    features = ensemble.n_features
    blocks = [
        "tree\nversion=v3\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
        f"max_feature_idx={features - 1}\nobjective=regression\n"
        f"feature_names={' '.join(f'f{at}' for at in range(features))}\n"
        f"feature_infos={' '.join(['[-200:400]'] * features)}\ntree_sizes=0"
    ]
    for number, tree in enumerate(ensemble.trees):
        is_leaf = tree.feature == LEAF
        index = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
        left, threshold = tree.child[~is_leaf], tree.threshold[~is_leaf]
        lists = {
            "split_feature": tree.feature[~is_leaf],
            "threshold": np.where(threshold == 0, 1e-30, threshold),  # lleaves refuses 0
            "decision_type": np.full(len(left), 10),  # NaN goes left, at no extra cost
            "left_child": index[left],
            "right_child": index[left + 1],
            "leaf_value": tree.child[is_leaf].astype(float),
        }
        lines = [f"{name}={' '.join(map(str, values.tolist()))}" for name, values in lists.items()]
        blocks.append("\n".join([f"Tree={number}\nnum_leaves={is_leaf.sum()}\nnum_cat=0", *lines]))
    return "\n\n".join([*blocks, "end of trees", "pandas_categorical:null\n"])


def lleaves_home():
    python = LLEAVES_HOME / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", LLEAVES_HOME], check=True)
        subprocess.run([python, "-m", "pip", "install", "lleaves", "llvmlite==0.43.0"], check=True)
    return LLEAVES_HOME


class Lleaves:
    """lleaves in a process of its own. The first run installs it and compiles for minutes."""

    def __init__(self, model_file, rows, single_rows=None):
        python = lleaves_home() / "bin" / "python"
        rows_file, results_file = (model_file.with_suffix(f".{x}.npy") for x in ("rows", "results"))
        np.save(rows_file, rows)
        worker = Path(__file__).with_name("lleaves_worker.py")
        command = [
            python,
            worker,
            model_file,
            rows_file,
            results_file,
            str(single_rows or len(rows)),
        ]
        pipe = subprocess.PIPE
        self.worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        self.compile_seconds = float(self.worker.stdout.readline())
        self.results = np.load(results_file)

    @classmethod
    def of(cls, ensemble, rows):
        text = lightgbm_text(ensemble)
        model_file = lleaves_home() / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.txt"
        model_file.write_text(text)
        return cls(model_file, rows)

    def lap(self, kind):
        """Seconds by the worker's own clock, so that the pipe does not count."""
        print(kind, file=self.worker.stdin, flush=True)
        return float(self.worker.stdout.readline())


def onnx_session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def onnx_graph(nodes, features, output_type, initializers=()):
    """A model from the float rows X to the output Y."""
    inputs = [helper.make_tensor_value_info("X", TensorProto.FLOAT, [None, features])]
    outputs = [helper.make_tensor_value_info("Y", output_type, None)]
    graph = helper.make_graph(nodes, "peer", inputs, outputs, initializers)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def onnx_vote(ensemble):
    """The same trees and vote as one ONNX operator."""
    sizes = [len(tree.feature) for tree in ensemble.trees]
    tree = np.repeat(np.arange(len(sizes)), sizes)
    node = np.concatenate([np.arange(size) for size in sizes])
    feature, threshold, child, _ = map(np.concatenate, zip(*ensemble.trees, strict=True))
    leaf = feature == LEAF
    operator = helper.make_node(
        "TreeEnsembleClassifier",
        ["X"],
        ["Y", "scores"],
        domain="ai.onnx.ml",
        classlabels_int64s=ensemble.classes.tolist(),
        nodes_treeids=tree.tolist(),
        nodes_nodeids=node.tolist(),
        nodes_featureids=np.where(leaf, 0, feature).tolist(),
        nodes_values=np.where(leaf, 0.0, threshold).tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_truenodeids=np.where(leaf, 0, child).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, child + 1).tolist(),
        class_treeids=tree[leaf].tolist(),
        class_nodeids=node[leaf].tolist(),
        class_ids=child[leaf].tolist(),
        class_weights=ensemble.weights[tree[leaf]].tolist(),
    )
    return onnx_session(onnx_graph([operator], ensemble.n_features, TensorProto.INT64))
