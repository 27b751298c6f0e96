"""Fitting the network and the policy to examples by gradient descent, and rounding the weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import expit

from llm_arena.search.kernel.features import POLICY, VALUE, Tables
from llm_arena.search.kernel.layout import HEAD, HEAD_ONE, ONE, OUT_ONE, TOTALS, WIDTH
from llm_arena.search.kernel.selfplay import Array
from llm_arena.search.packing import Weights
from llm_arena.search.training.games import Examples

Parameters = dict[str, Array]

_compiled: Callable[[Any], Callable[..., Any]] = njit(
    fastmath=True, nogil=True, error_model="numpy"
)

_VALUES = VALUE.size
_BATCH = 1024
_DECAY = {"entity": 0.3, "head": 0.01, "policy": 0.002}  # times the learning rate, each step
_LIMITS = {"head": 0.85}  # beyond which the kernel's integers could overflow
_STEP = 0.35  # the size of a column's step, beside that of a single weight


def _basis(tables: Tables) -> Any:
    """The matrix that makes weights from parameters.

    A weight is its own parameter, plus one for its row, plus a step for each column up to its own.
    So a rare feature starts from what like ones have taught.
    """
    blocks: list[Any] = [sparse.coo_array((1, 1))]
    for _, rows, columns in tables:
        by_row = np.repeat(np.eye(rows), columns, axis=0)
        steps = _STEP * np.tile(np.tri(columns), (rows, 1))
        blocks.append(np.hstack([np.eye(rows * columns), by_row, steps]))
    matrix = sparse.block_diag(blocks, "csr", np.float32)
    matrix.eliminate_zeros()
    return matrix


_POLICY_BASIS = _basis(POLICY)
_VALUE_BASIS = sparse.block_diag([_basis(VALUE)] * 2, "csr")
_BASES = {"policy": _POLICY_BASIS, "entity": _VALUE_BASIS}
_ONES = {
    "policy": ONE, "entity": ONE, "head": HEAD_ONE, "head_bias": HEAD_ONE, "out": OUT_ONE,
    "skip": OUT_ONE,
}  # fmt: skip


def first_parameters() -> Parameters:
    """A policy with no preferences, and an evaluation that counts material, gold and income."""
    random = np.random.default_rng(0)
    counting = np.array([1, 0.6, 1, 0, 0, -1, -0.6, -1, 0, 0]) * 1.5
    parameters = {
        "policy": np.zeros(_POLICY_BASIS.shape[1]),
        "entity": random.normal(0, 0.01, (_VALUE_BASIS.shape[1], WIDTH)),
        "head": random.normal(0, 0.1, (WIDTH + TOTALS, HEAD)),
        "head_bias": np.zeros(HEAD),
        "out": np.zeros(HEAD),
        "skip": np.concatenate([np.zeros(WIDTH), counting]),
    }
    return {name: values.astype(np.float32) for name, values in parameters.items()}


def rounded(parameters: Parameters) -> Weights:
    """The integer weights that the kernel takes."""
    weights = parameters | {name: basis @ parameters[name] for name, basis in _BASES.items()}
    return {
        name: (_ONES[name] * values).round().clip(-32767, 32767).astype("<i2")
        for name, values in weights.items()
    }


def unrounded(weights: Weights) -> Parameters:
    """The smallest parameters that give those weights."""
    parameters = {name: values / _ONES[name] for name, values in weights.items()}
    for name, basis in _BASES.items():
        square = (basis @ basis.T).astype(float) + 1e-9 * sparse.eye_array(basis.shape[0])
        parameters[name] = basis.T @ splu(square.tocsc()).solve(parameters[name])
    return {name: np.ascontiguousarray(values, np.float32) for name, values in parameters.items()}


@_compiled
def _pool(table: Array, entities: Array, starts: Array, ends: Array, active: Array) -> Array:
    pooled, summed, place = np.zeros((len(starts), WIDTH), np.float32), table[0].copy(), 0
    for position in range(len(starts)):
        for entity in range(starts[position], ends[position]):
            summed[:] = 0
            for row in entities[entity]:
                for column in range(table.shape[1]):
                    summed[column] += table[row, column]
            for column in range(table.shape[1]):
                active[place, column] = summed[column] > 0
                pooled[position, column] += max(summed[column], np.float32(0))
            place += 1
    return pooled


@_compiled
def _spread(slope: Array, entities: Array, starts: Array, ends: Array, active: Array) -> Array:
    table, passed, place = np.zeros((2 * _VALUES, WIDTH), np.float32), slope[0].copy(), 0
    for position in range(len(starts)):
        for entity in range(starts[position], ends[position]):
            for column in range(table.shape[1]):
                passed[column] = slope[position, column] * active[place, column]
            for row in entities[entity]:
                for column in range(slope.shape[1]):
                    table[row, column] += passed[column]
            place += 1
    return table


def value_gradient(
    p: Parameters, examples: Examples, ends: Array, batch: Array
) -> tuple[float, Parameters]:
    """The cross-entropy of some positions, and its gradient. `ends` sums `entity_counts`."""
    counts, targets = examples.entity_counts[batch], examples.targets[batch]
    where = examples.entities, ends[batch] - counts, ends[batch]
    active = np.empty((counts.sum(), WIDTH), np.float32)
    pooled = _pool(_VALUE_BASIS @ p["entity"], *where, active)
    inputs = np.hstack([pooled, examples.totals[batch].astype(np.float32) / ONE])
    head = np.maximum(0, inputs @ p["head"] + p["head_bias"])
    logits = inputs @ p["skip"] + head @ p["out"]
    slope = (expit(logits) - targets) / len(batch)
    head_slope = np.outer(slope, p["out"]) * (head > 0)
    input_slope = np.outer(slope, p["skip"]) + head_slope @ p["head"].T
    gradient = {
        "entity": _VALUE_BASIS.T @ _spread(input_slope[:, :WIDTH].copy(), *where, active),
        "head": inputs.T @ head_slope,
        "head_bias": head_slope.sum(axis=0),
        "out": head.T @ slope,
        "skip": inputs.T @ slope,
    }
    return float(np.mean(np.logaddexp(0, logits) - targets * logits)), gradient


@_compiled
def _softmax_loss(
    weights: Array, options: Array, starts: Array, ends: Array
) -> tuple[float, Array]:
    loss, gradient = 0.0, np.zeros_like(weights)
    for decision in range(len(starts)):
        rows = options[starts[decision] : ends[decision]]
        scores = np.zeros(len(rows))
        for option in range(len(rows)):
            for index in rows[option]:
                scores[option] += weights[index]
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        loss -= np.log(chances[0])
        chances[0] -= 1
        for option in range(len(rows)):
            for index in rows[option]:
                gradient[index] += chances[option]
    return loss / len(starts), gradient / np.float32(len(starts))


def policy_gradient(
    p: Parameters, examples: Examples, ends: Array, batch: Array
) -> tuple[float, Parameters]:
    """The same for some decisions. `ends` sums `option_counts`."""
    starts = ends[batch] - examples.option_counts[batch]
    loss, slope = _softmax_loss(_POLICY_BASIS @ p["policy"], examples.options, starts, ends[batch])
    return loss, {"policy": _POLICY_BASIS.T @ slope}


def _batches(count: int, wanted: int, random: np.random.Generator) -> list[Array]:
    order = np.concatenate([random.permutation(count) for _ in range(wanted // count + 1)])
    return np.array_split(order[:wanted], max(1, wanted // _BATCH))


def fit(p: Parameters, examples: Examples, count: int, rate: float, seed: int) -> list[float]:
    """Improve the parameters in place by AdamW, on `count` examples of each kind.

    Returns the network's loss and the policy's.
    """
    random, losses = np.random.default_rng(seed), []
    for gradient_of, counts, boost in (
        (value_gradient, examples.entity_counts, 1),
        (policy_gradient, examples.option_counts, 10),
    ):
        ends, batches = np.cumsum(counts), _batches(len(counts), count, random)
        means = {name: np.zeros_like(values) for name, values in p.items()}
        squares = {name: np.zeros_like(values) for name, values in p.items()}
        seen = []
        for step, batch in enumerate(batches, 1):
            loss, gradient = gradient_of(p, examples, ends, batch)
            seen.append(loss)
            size = boost * rate * min(step / 30, 1 - (step - 1) / len(batches))
            for name, slope in gradient.items():
                _adam(
                    p[name].ravel(),
                    slope.ravel(),
                    means[name].ravel(),
                    squares[name].ravel(),
                    step,
                    size,
                    _DECAY.get(name, 0.0),
                )
                p[name].clip(-_LIMITS.get(name, 7.9), _LIMITS.get(name, 7.9), out=p[name])
        losses.append(float(np.mean(seen[len(seen) // 2 :])))
    return losses


@_compiled
def _adam(
    values: Array, slope: Array, mean: Array, square: Array, step: int, size: float, decay: float
) -> None:
    unbiased = np.float32(1 / (1 - 0.99**step))
    for index in range(len(values)):
        mean[index] += np.float32(0.1) * (slope[index] - mean[index])
        square[index] += np.float32(0.01) * (slope[index] * slope[index] - square[index])
        # The floor keeps a feature that is hardly ever seen from taking full steps.
        spread = np.sqrt(square[index] * unbiased) + np.float32(1e-5)
        values[index] -= np.float32(size) * (
            mean[index] / spread + np.float32(decay) * values[index]
        )
