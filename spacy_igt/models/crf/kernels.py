"""Compiled inner loops of the lattice CRF. Importing this module imports Numba.

Weights are stored in a table indexed by feature hash. Memory latency on that table dominates the
run time, so the loops that read it are short and branch-free.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import CountTable, Features, Flags, Floats, Hashes, Ints, Lattice
from .compiling import compile_kernel
from .hashing import combine_hash

# Columns of the per-weight training accumulators, which share a cache line.
GRADIENT, SQUARED_GRADIENTS, AVERAGE_OFFSET = range(3)
_MIN_ERROR = 1e-3
# Keeps a feature's first, small gradient from moving its weight by a full step.
_ADAGRAD_EPSILON = 1.0
_SCORE_FLOOR = -60.0
# Transitions are not scored for a candidate with lower odds against the best at its position.
_PRUNING_THRESHOLD = 5e-4

# A sparse gradient: weight keys and partial derivatives. The values of a repeated key are summed.
Gradient = tuple[NDArray[np.uint32], NDArray[np.float32]]

combine_scalar_hash = compile_kernel(combine_hash)


@compile_kernel
def get_count(table: CountTable, key: np.uint64) -> int:
    """Return the count of `key` in `table`, or 0 if it is absent."""
    bucket = np.int64(key >> table.shift)
    for index in range(table.buckets[bucket], table.buckets[bucket + 1]):
        if table.keys[index] == key:
            return table.counts[index]
    return 0


@compile_kernel
def look_up_counts(table: CountTable, keys: Hashes) -> NDArray[np.int32]:
    """Return the count of each of `keys` in `table`, or 0 where it is absent."""
    counts = np.empty(len(keys), np.int32)
    for row in range(len(keys)):
        counts[row] = get_count(table, keys[row])
    return counts


@compile_kernel
def gather_features(
    layout: Ints, columns: Hashes, values: Floats, rows: Ints, row_mask: Flags, scale: np.float32
) -> tuple[Ints, NDArray[np.uint32], NDArray[np.float32]]:
    """Hash the non-zero features of the rows in `row_mask`, and return the fields of `Features`.

    layout: One row per feature: its name hash, item count, column count, whether its value is an
        array, and whether it has explicit row indices.
    columns, values, rows: The arguments of each `FeatureBuilder.add` call, concatenated.
    scale: A factor applied to every value.
    """
    starts = np.zeros(len(row_mask) + 2, np.int64)
    first_value = first_row = 0
    for _, size, _, is_array, has_rows in layout:
        for item in range(size):
            row = rows[first_row + item] if has_rows else item
            starts[row + 2] += row_mask[row] & (values[first_value + item * is_array] != 0)
        first_value = first_value + (size if is_array else 1)
        first_row = first_row + size * has_rows
    for row in range(2, len(starts)):
        starts[row] += starts[row - 1]
    keys, scaled = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    first_value = first_row = first_cell = 0
    for salt, size, column_count, is_array, has_rows in layout:
        for item in range(size):
            row = rows[first_row + item] if has_rows else item
            value = values[first_value + item * is_array]
            if row_mask[row] and value != 0:
                key = np.uint64(salt)
                for column in range(column_count):
                    key = combine_scalar_hash(key, columns[first_cell + column * size + item])
                index = starts[row + 1]
                keys[index] = key >> np.uint64(32)
                scaled[index] = value * scale
                starts[row + 1] = index + 1
        first_value = first_value + (size if is_array else 1)
        first_row = first_row + size * has_rows
        first_cell += size * column_count
    return starts[:-1], keys, scaled


@compile_kernel
def _deduplicate_labels(labels: Ints, starts: Ints) -> tuple[Ints, Ints, Ints]:
    """Deduplicate each position's labels, so that each is crossed with the context only once.

    Return the distinct labels, their offsets by position, and each candidate's indices into them.
    """
    base = starts[0]
    distinct = np.empty((starts[-1] - base) * labels.shape[1], np.int64)
    label_starts = np.zeros(len(starts), np.int64)
    index = np.empty((starts[-1] - base, labels.shape[1]), np.int64)
    size = 0
    for position in range(len(starts) - 1):
        for node in range(starts[position], starts[position + 1]):
            for column in range(labels.shape[1]):
                cursor = label_starts[position]
                while cursor < size and distinct[cursor] != labels[node, column]:
                    cursor += 1
                distinct[cursor], index[node - base, column] = labels[node, column], cursor
                size = max(size, cursor + 1)
        label_starts[position + 1] = size
    return distinct, label_starts, index


@compile_kernel
def _score_row(weights: Floats, features: Features, row: int, label: Any) -> float:
    """Return the dot product of `weights` and one `row` of `features` crossed with `label`."""
    # Indices are unsigned, since Numba checks each signed index for negative wraparound.
    score, mask = 0.0, np.uint64(len(weights) - 1)
    for item in range(np.uint64(features.starts[row]), np.uint64(features.starts[row + 1])):
        score += weights[(features.keys[item] + np.uint64(label)) & mask] * features.values[item]
    return score


@compile_kernel
def hash_transition(previous_label: int, label: int, link: int, column: int) -> int:
    """Return the weight key of the transition from `previous_label` to `label`.

    link: The position's value in `Lattice.links`.
    column: The column of `Lattice.labels` that both labels come from.
    """
    return previous_label * 40503 + label + link + column


@compile_kernel
def _compute_potentials(
    lattice: Lattice, weights: Floats, first: int, end: int
) -> tuple[Floats, Floats]:
    """Return the exponentiated node and edge scores of the positions from `first` to `end`."""
    _, starts, labels, links, context, features, priors = lattice
    base, mask = starts[first], len(weights) - 1
    distinct, label_starts, label_index = _deduplicate_labels(labels, starts[first : end + 1])
    edge_count = 0
    for position in range(first + 1, end):
        previous_count = starts[position] - starts[position - 1]
        edge_count += previous_count * (starts[position + 1] - starts[position])
    nodes, edges = np.empty(starts[end] - base), np.ones(edge_count)
    label_scores = np.empty(len(distinct))
    for position in range(first, end):
        for index in range(label_starts[position - first], label_starts[position - first + 1]):
            label_scores[index] = _score_row(weights, context, position, distinct[index])
    edge = 0
    for position in range(first, end):
        max_score, first_previous = -np.inf, starts[max(position - 1, first)]
        for node in range(starts[position], starts[position + 1]):
            score = priors[node] + _score_row(weights, features, node, np.int64(0))
            for column in range(labels.shape[1]):
                score += label_scores[label_index[node - base, column]]
            nodes[node - base], max_score = score, max(max_score, score)
        for node in range(starts[position], starts[position + 1]):
            nodes[node - base] = np.exp(max(nodes[node - base] - max_score, _SCORE_FLOOR))
            is_unpruned = nodes[node - base] > _PRUNING_THRESHOLD
            for previous in range(first_previous, starts[position] if is_unpruned else 0):
                if nodes[previous - base] > _PRUNING_THRESHOLD:
                    score = 0.0
                    for column in range(labels.shape[1]):
                        key = hash_transition(
                            labels[previous, column], labels[node, column], links[position], column
                        )
                        score += weights[key & mask]
                    edges[edge + previous - first_previous] = np.exp(score)
            edge += starts[position] - first_previous
    return nodes, edges


@compile_kernel
def _run_forward_backward(
    starts: Ints, nodes: Floats, edges: Floats
) -> tuple[Floats, Floats, float]:
    """Return one sentence's node marginals, edge marginals and log partition function.

    `starts` delimits each position's nodes. Edges are ordered by position, node, previous node.
    """
    length, base = len(starts) - 1, starts[0]
    forward, backward = np.empty(len(nodes)), np.zeros(len(nodes))
    scales, edge_marginals = np.empty(length), np.empty(len(edges))
    edge, log_partition = 0, 0.0
    for position in range(length):
        scale = 0.0
        for node in range(starts[position] - base, starts[position + 1] - base):
            incoming = 0.0 if position else 1.0
            for previous in range(starts[max(position - 1, 0)] - base, starts[position] - base):
                incoming += forward[previous] * edges[edge]
                edge += 1
            forward[node] = incoming * nodes[node]
            scale += forward[node]
        for node in range(starts[position] - base, starts[position + 1] - base):
            forward[node] /= scale
        scales[position] = scale
        log_partition += np.log(scale)
    for position in range(length - 1, -1, -1):
        for node in range(starts[position + 1] - base - 1, starts[position] - base - 1, -1):
            if position == length - 1:
                backward[node] = 1.0
            outgoing = nodes[node] * backward[node] / scales[position]
            first_previous = starts[max(position - 1, 0)] - base
            for previous in range(starts[position] - base - 1, first_previous - 1, -1):
                edge -= 1
                backward[previous] += edges[edge] * outgoing
                edge_marginals[edge] = forward[previous] * edges[edge] * outgoing
            backward[node] *= forward[node]
    return backward, edge_marginals, log_partition


@compile_kernel
def compute_marginals(lattice: Lattice, weights: Floats) -> Floats:
    """Return the marginal probability of each candidate in `lattice` under `weights`."""
    starts = lattice.candidate_starts
    result = np.empty(starts[-1])
    for sentence in range(len(lattice.sentence_starts) - 1):
        first, end = lattice.sentence_starts[sentence], lattice.sentence_starts[sentence + 1]
        nodes, edges = _compute_potentials(lattice, weights, first, end)
        node_marginals = _run_forward_backward(starts[first : end + 1], nodes, edges)[0]
        for node in range(len(node_marginals)):
            result[starts[first] + node] = node_marginals[node]
    return result


@compile_kernel
def _append_row_gradient(
    gradient: Gradient, size: Any, features: Features, row: int, label: Any, error: float
) -> Any:
    """Append `error` times one `row` of `features` to `gradient` at `size`; return the new size."""
    keys, derivatives = gradient
    if abs(error) > _MIN_ERROR:
        for item in range(np.uint64(features.starts[row]), np.uint64(features.starts[row + 1])):
            keys[np.uint64(size)] = features.keys[item] + label
            derivatives[np.uint64(size)] = error * features.values[item]
            size += 1
    return size


@compile_kernel
def compute_sentence_gradient(
    lattice: Lattice, allowed: Flags, sentence: int, weights: Floats
) -> tuple[float, Gradient]:
    """Return the loss of the sentence at index `sentence`, and its gradient at `weights`.

    The loss is -log P(every position takes a candidate that is flagged in `allowed`).
    """
    sentence_starts, starts, labels, links, context, features, _ = lattice
    first, end = sentence_starts[sentence], sentence_starts[sentence + 1]
    base = starts[first]
    nodes, edges = _compute_potentials(lattice, weights, first, end)
    free_nodes, free_edges, free_log_z = _run_forward_backward(
        starts[first : end + 1], nodes, edges
    )
    for node in range(len(nodes)):
        nodes[node] *= allowed[base + node]
    gold_nodes, gold_edges, gold_log_z = _run_forward_backward(
        starts[first : end + 1], nodes, edges
    )
    distinct, label_starts, label_index = _deduplicate_labels(labels, starts[first : end + 1])
    label_errors = np.zeros(len(distinct))
    capacity = features.starts[starts[end]] - features.starts[base] + len(edges) * labels.shape[1]
    for index in range(end - first):
        feature_count = context.starts[first + index + 1] - context.starts[first + index]
        capacity += feature_count * (label_starts[index + 1] - label_starts[index])
    keys, derivatives = np.empty(capacity, np.uint32), np.empty(capacity, np.float32)
    # A literal 0 would make Numba compile each function that it is passed to twice.
    gradient, edge, size = (keys, derivatives), 0, np.int64(0)
    for position in range(first, end):
        for node in range(starts[position], starts[position + 1]):
            error = free_nodes[node - base] - gold_nodes[node - base]
            size = _append_row_gradient(gradient, size, features, node, np.int64(0), error)
            for column in range(labels.shape[1]):
                label_errors[label_index[node - base, column]] += error
            for previous in range(starts[max(position - 1, first)], starts[position]):
                error = free_edges[edge] - gold_edges[edge]
                edge += 1
                for column in range(labels.shape[1] if abs(error) > _MIN_ERROR else 0):
                    key = hash_transition(
                        labels[previous, column], labels[node, column], links[position], column
                    )
                    keys[size], derivatives[size], size = key, error, size + 1
        for index in range(label_starts[position - first], label_starts[position - first + 1]):
            size = _append_row_gradient(
                gradient, size, context, position, distinct[index], label_errors[index]
            )
    return free_log_z - gold_log_z, (keys[:size], derivatives[:size])


@compile_kernel
def train_epoch(
    lattice: Lattice,
    allowed: Flags,
    order: Ints,
    table: tuple[Floats, Floats],
    progress: tuple[float, float],
    learn_rate: float,
    l2: float,
) -> None:
    """Run one AdaGrad pass over the sentence indices in `order`, updating `table` in place.

    allowed: Flags the candidates that count as correct.
    table: The weights and their accumulators. AVERAGE_OFFSET accumulates the difference between a
        weight and its average over all steps.
    progress: The fraction of training that is complete before and after this pass.
    """
    weights, accumulators = table
    mask = np.uint32(len(weights) - 1)
    for step, sentence in enumerate(order):
        elapsed = progress[0] + (progress[1] - progress[0]) * step / len(order)
        keys, derivatives = compute_sentence_gradient(lattice, allowed, sentence, weights)[1]
        for item in range(len(keys)):
            accumulators[keys[item] & mask, GRADIENT] += derivatives[item]
        for item in range(len(keys)):
            row = keys[item] & mask
            if (
                accumulators[row, GRADIENT] == 0
            ):  # Already updated for an earlier duplicate of this key.
                continue
            gradient = accumulators[row, GRADIENT] + l2 * weights[row]
            accumulators[row, GRADIENT] = 0
            accumulators[row, SQUARED_GRADIENTS] += gradient * gradient
            change = (
                learn_rate
                * gradient
                / np.sqrt(accumulators[row, SQUARED_GRADIENTS] + _ADAGRAD_EPSILON)
            )
            weights[row] -= change
            accumulators[row, AVERAGE_OFFSET] -= change * elapsed
