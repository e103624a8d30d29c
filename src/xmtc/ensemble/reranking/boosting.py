"""This module fits gradient-boosted trees with LightGBM, and keeps and runs them as plain arrays.

A saved model thus needs no LightGBM, and does not depend on its file format.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from xmtc_baselines.jit import kernel

_PARAMETERS = {
    "objective": "binary",
    "min_data_in_leaf": 50,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "force_col_wise": True,  # With this and the next, the number of threads changes nothing.
    "deterministic": True,
    "verbosity": -1,
}
_TOTAL_RATE = 14  # The learning rate is this divided by the number of trees, up to 0.2.
_BLOCK = 256  # So many rows go through one tree before the next tree is read.


class Forest(NamedTuple):
    """A `Forest` holds the nodes of all its trees. A leaf is a node whose signal is -1.

    Attributes:
        roots: The root of each tree.
        signals: The signal that each node tests.
        values: Each node's threshold, or a leaf's contribution to the log-odds.
        children: The node to go on to if the signal is at most the threshold. If it is higher, the
            node after that one comes next.
    """

    roots: np.ndarray
    signals: np.ndarray
    values: np.ndarray
    children: np.ndarray

    @classmethod
    def fit(
        cls,
        inputs: np.ndarray,
        is_true: np.ndarray,
        weights: np.ndarray,
        rounds: int,
        seed: int,
        threads: int,
    ) -> Self:
        """Learn which rows are true. The more true ones there are, the larger the trees."""
        import lightgbm

        parameters = _PARAMETERS | {
            "num_leaves": int(np.clip(np.sqrt(is_true.sum()) / 4, 4, 63)),
            "learning_rate": min(_TOTAL_RATE / rounds, 0.2),
            "seed": seed % 2**31,
            "num_threads": threads,
        }
        data = lightgbm.Dataset(inputs, is_true, weight=weights)
        return cls.of(lightgbm.train(parameters, data, rounds).dump_model())

    @classmethod
    def of(cls, model: dict[str, Any]) -> Self:
        """Convert the dump of a LightGBM model whose inputs are numbers and never missing."""
        nodes = [tree["tree_structure"] for tree in model["tree_info"]]
        roots, table = np.arange(len(nodes)), []
        for node in nodes:  # The list grows by each node's children.
            if "leaf_value" in node:
                table.append((-1, node["leaf_value"], 0))
            else:
                table.append((node["split_feature"], node["threshold"], len(nodes)))
                nodes += [node["left_child"], node["right_child"]]
        signals, values, children = zip(*table, strict=True)
        return cls(
            roots, np.array(signals, np.int32), np.array(values), np.array(children, np.uint32)
        )

    def log_odds(self, inputs: np.ndarray) -> np.ndarray:
        return _sum_leaves(inputs, *self)


@kernel()
def _sum_leaves(
    inputs: np.ndarray,
    roots: np.ndarray,
    signals: np.ndarray,
    values: np.ndarray,
    children: np.ndarray,
) -> np.ndarray:
    sums = np.zeros(len(inputs))
    for start in range(0, len(inputs), _BLOCK):
        for root in roots:
            for row in range(start, min(start + _BLOCK, len(inputs))):
                node = np.uint32(root)
                while signals[node] >= 0:
                    is_higher = inputs[row, np.uint32(signals[node])] > values[node]
                    node = np.uint32(children[node] + np.uint32(is_higher))
                sums[row] += values[node]
    return sums
