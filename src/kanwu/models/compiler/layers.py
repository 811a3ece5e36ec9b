"""BERT's parts as ONNX nodes. Every value is [tokens, width]: a batch's sentences are concatenated."""

from collections.abc import Mapping
from itertools import count
from typing import Any, Literal

import numpy as np

from kanwu.errors import ModelError
from kanwu.models.compiler.graph import Graph, Value
from kanwu.models.compiler.quantisation import Int8Layers


class Layers:
    """Adds layers to a graph by tensor name, in one precision. Methods are named after their layers."""

    def __init__(
        self,
        graph: Graph,
        tensors: Mapping[str, np.ndarray],
        settings: Mapping[str, Any],
        precision: str,
        inputs: Mapping[str, np.ndarray],
    ) -> None:
        self.graph = graph
        self.inputs = {name: graph.input(name, sample) for name, sample in inputs.items()}
        self.dtype = np.float16 if precision == "float16" else np.float32
        self._tensors = tensors
        self._head_count = int(settings["heads"])
        self._epsilon = float(settings.get("norm_epsilon", 1e-12))
        self.weight_bits = int(settings.get("weight_bits", 8))
        self._int8 = (
            Int8Layers(graph, self.weight_bits, unsigned=precision == "uint8")
            if precision.endswith("int8")
            else None
        )

    def has(self, part: str) -> bool:
        return any(name == part or name.startswith(f"{part}.") for name in self._tensors)

    def tensor(self, name: str) -> np.ndarray:
        return self._tensors[name].astype(self.dtype, copy=False)

    def linear(self, x: Value, name: str, after: Literal["norm", "attention", "gelu"] | None = None) -> Value:
        """`after` is the operator that produced `x`, which selects the quantisation. None keeps floats."""
        weight = self.tensor(f"{name}.weight")
        bias = self.tensor(f"{name}.bias") if self.has(f"{name}.bias") else np.zeros(len(weight), self.dtype)
        if self._int8 is None or after is None:
            return self.graph.op("Add", self.graph.op("MatMul", x, weight.T), bias)
        int8 = self._int8
        layer = {"norm": int8.linear_after_norm, "attention": int8.linear, "gelu": int8.linear_after_gelu}[
            after
        ]
        return layer(x, weight, bias)

    def norm(self, x: Value, name: str) -> Value:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return self.graph.op("LayerNormalization", x, weight, bias, epsilon=self._epsilon)

    def add(self, x: Value, y: Value) -> Value:
        return self.graph.op("Add", x, y)

    def gelu(self, x: Value) -> Value:
        return self.graph.op("Gelu", x)

    def feed_forward(self, x: Value, name: str) -> Value:
        return self.linear(self.gelu(self.linear(x, f"{name}.expand", "norm")), f"{name}.contract", "gelu")

    def embeddings(self, name: str) -> Value:
        total = self.add(
            self._add_lookup(f"{name}.character", "ids"), self._add_lookup(f"{name}.position", "positions")
        )
        if self.has(f"{name}.syllable"):
            total = self.add(total, self._add_lookup(f"{name}.syllable", "syllables"))
        return self.norm(total, f"{name}.norm")

    def count_layers(self, name: str) -> int:
        return next(index for index in count() if not self.has(f"{name}.{index}"))

    def encoder(self, x: Value, name: str) -> Value:
        for index in range(self.count_layers(name)):
            x = self.encoder_layer(x, f"{name}.{index}")
        return x

    def encoder_layer(self, x: Value, name: str, rows: Value | None = None) -> Value:
        """Only the tokens at `rows` [active tokens, 1] are updated, but they attend to every token."""
        attended, active = self._attention(self.linear(x, f"{name}.qkv", "norm")), x
        if rows:
            attended, active = (self.graph.op("GatherND", value, rows) for value in (attended, x))
        attended = self.linear(attended, f"{name}.attention_output", "attention")
        active = self.norm(self.add(active, attended), f"{name}.attention_norm")
        active = self.norm(self.add(active, self.feed_forward(active, name)), f"{name}.output_norm")
        return self.graph.op("ScatterND", x, rows, active) if rows else active

    def classifier(self, x: Value, name: str) -> Value:
        # Beside a seven-bit encoder, float products here would take a noticeable fraction of the time.
        inner = self.linear(x, f"{name}.expand", "norm" if self.weight_bits == 7 else None)
        return self.linear(self.gelu(inner), f"{name}.contract")

    def _add_lookup(self, table: str, indices: str) -> Value:
        if indices not in self.inputs:
            raise ModelError(f"the tensor {table} requires the input {indices}")
        return self.graph.op("Gather", self.tensor(table), self.inputs[indices])

    def _attention(self, qkv: Value) -> Value:
        graph, inputs = self.graph, self.inputs
        if "lengths" in inputs:
            return self._attend(qkv, inputs["shape"], "", inputs["lengths"])

        # Attention runs once for each group of sentences of equal length, so nothing is padded or masked.
        def attend_in_run(run: str) -> Value:
            start, end, shape = (
                graph.op("Gather", inputs[name], run) for name in ("starts", "ends", "shapes")
            )
            return self._attend(graph.op("Slice", qkv, start, end), shape)

        return graph.add_concatenating_loop(inputs["runs"], self.dtype, attend_in_run)

    def _attend(self, qkv: Value, shape: Value, *bias_and_lengths: str) -> Value:
        graph = self.graph
        parts = graph.add_multi_output_node(
            3, "Split", graph.op("Reshape", qkv, shape), axis=2, num_outputs=3
        )
        attended = graph.contrib("MultiHeadAttention", *parts, *bias_and_lengths, num_heads=self._head_count)
        return graph.op("Flatten", attended, axis=2)
