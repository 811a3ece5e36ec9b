"""The `edit` head as ONNX nodes. `kanwu.training.layers.edit_head` describes it."""

import numpy as np

from kanwu.models.compiler.graph import Value
from kanwu.models.compiler.layers import Layers
from kanwu.models.heads import MAX_REPEAT_DISTANCE


def add_edit_head(layers: Layers, states: list[Value]) -> Value:
    """Return logits [tokens, 4] from the `states` of the tapped layers."""
    graph = layers.graph
    previous, following = neighbours = _add_neighbour_indices(layers)
    x = layers.linear(graph.op("Concat", *states, axis=1), "edit.project", "norm")
    x = layers.add(x, layers.linear(_add_repeat_flags(layers, neighbours), "edit.repeats"))
    index = 0
    while layers.has(block := f"edit.blocks.{index}"):
        centre = layers.norm(x, f"{block}.norm")
        window = graph.op(
            "Concat",
            graph.op("Gather", centre, previous),
            centre,
            graph.op("Gather", centre, following),
            axis=1,
        )
        gates, values = graph.add_multi_output_node(
            2, "Split", layers.linear(window, f"{block}.expand", "norm"), axis=1, num_outputs=2
        )
        x = layers.add(x, layers.linear(graph.op("Mul", layers.gelu(gates), values), f"{block}.contract"))
        index += 1
    return layers.linear(layers.norm(x, "edit.norm"), "edit.output")


def _add_neighbour_indices(layers: Layers) -> tuple[Value, Value]:
    """Return the indices of each token's neighbours. At the end of a sentence it is its own neighbour."""
    graph, positions = layers.graph, layers.inputs["positions"]
    indices = graph.op("Range", np.int64(0), graph.op("Size", positions), np.int64(1))
    has_previous = graph.op("Min", positions, [1])
    has_following = graph.op("Pad", has_previous, [-1, 1])
    return graph.op("Sub", indices, has_previous), graph.op("Add", indices, has_following)


def _add_repeat_flags(layers: Layers, neighbours: tuple[Value, Value]) -> Value:
    graph, ids = layers.graph, layers.graph.op("Unsqueeze", layers.inputs["ids"], [1])
    columns = []
    for indices in neighbours:
        shifted = ids
        for _ in range(MAX_REPEAT_DISTANCE):
            shifted = graph.op("Gather", shifted, indices)
            columns.append(shifted)
    return graph.cast(graph.op("Equal", graph.op("Concat", *columns, axis=1), ids), layers.dtype)
