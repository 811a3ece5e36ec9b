"""Compiles a model directory's weights into an encoder graph and a head graph, without PyTorch."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kanwu.errors import ModelError
from kanwu.models.compiler import papers
from kanwu.models.compiler.edit_head import add_edit_head
from kanwu.models.compiler.graph import Graph, Value
from kanwu.models.compiler.layers import Layers
from kanwu.models.folder import ModelFolder
from kanwu.models.heads import EXIT_LOGIT_OFFSET, MIN_ERROR_LOGIT, get_tapped_depths
from kanwu.models.inputs import InputEncoder, Row, pack_rows, pad_rows
from kanwu.models.runtime.session import save_packed
from kanwu.models.tensors import Tensors


def compile_network(model: ModelFolder, precision: str, outputs: np.ndarray, directory: Path) -> None:
    """Write encoder.onnx, head.onnx, their weights and sizes.json into `directory`."""
    tensors = model.tensors()
    try:
        _write_graphs(model, tensors, precision, outputs, directory)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # A tensor is missing, or NumPy or ONNX Runtime has met a wrong shape.
        cause = f"the tensor {error} is missing" if isinstance(error, KeyError) else error
        raise ModelError(f"{model.path / model.weights_file}: not a valid network: {cause}") from error
    if precision.endswith("int8"):
        _prepack_encoder(directory)


def compile_probe(directory: Path) -> None:
    """Write probe.onnx, which multiplies its input by the largest signed weights."""
    graph = Graph(directory / "probe.onnx")
    x = graph.input("x", np.zeros((1, 1), np.uint8))
    graph.save({"product": graph.op("MatMulInteger", x, np.full((64, 64), 127, np.int8))})


def add_encoder(layers: Layers) -> dict[str, Value]:
    """Add the encoder and the classifier heads. Return their outputs, in the order of `Encoded`."""
    embedded = layers.embeddings("embeddings")
    if layers.has("doubt"):
        return _add_kanwu_encoder(layers, embedded)
    if layers.has("knowledge"):
        hidden = papers.add_knowledge_network(layers, embedded)
    else:
        hidden = layers.encoder(embedded, "encoder")
    return {"hidden": papers.add_detector(layers, hidden) if layers.has("detector") else hidden}


def _add_kanwu_encoder(layers: Layers, hidden: Value) -> dict[str, Value]:
    graph, layer_count = layers.graph, layers.count_layers("encoder")
    depths = get_tapped_depths(layer_count)
    states: dict[int, Value] = {}
    is_active = rows = None
    for depth in range(1, layer_count + 1):
        hidden = layers.encoder_layer(hidden, f"encoder.{depth - 1}", rows)
        if depth in depths:
            states[depth] = hidden
        if depth == depths[1] and layers.has("exit"):
            estimates = graph.cast(layers.classifier(hidden, "exit"), np.float32)
            thresholds = graph.op("Add", layers.inputs["exit_thresholds"], np.float32(EXIT_LOGIT_OFFSET))
            is_active = graph.op("Greater", estimates, graph.op("Unsqueeze", thresholds, [1]))
            rows = graph.op("Transpose", graph.op("NonZero", graph.op("Squeeze", is_active, [1])))
    outputs = {"hidden": hidden, "doubt": layers.classifier(hidden, "doubt")}
    if is_active:
        outputs["doubt"] = graph.op("Where", is_active, outputs["doubt"], layers.dtype(MIN_ERROR_LOGIT))
    if layers.has("edit"):
        outputs["edit"] = add_edit_head(layers, [states[depth] for depth in depths])
    return outputs


def add_head(layers: Layers, hidden: Value) -> Value:
    if layers.has("head.transform"):
        hidden = layers.norm(layers.gelu(layers.linear(hidden, "head.transform")), "head.norm")
    return layers.linear(hidden, "head.output", "norm")


def make_masked_rows(model: ModelFolder, texts: Sequence[str]) -> list[Row]:
    """Encode `texts` for calibration, with one masked character in every second text."""
    encoder = InputEncoder(model)
    return [
        encoder.encode(text, [index * 7 % len(text)] if index % 2 else []) for index, text in enumerate(texts)
    ]


def _write_graphs(
    model: ModelFolder, tensors: Tensors, precision: str, outputs: np.ndarray, directory: Path
) -> None:
    if (row_count := len(tensors["embeddings.character"])) < len(model.vocabulary):
        raise ModelError(f"it has {row_count} characters, and the vocabulary {len(model.vocabulary)}")
    max_length = len(tensors["embeddings.position"]) - 2
    rows = make_masked_rows(model, _list_calibration_texts(model, max_length))
    # Floats need no calibration: one row shows that the shapes match.
    inputs, _ = (pad_rows if precision == "float16" else pack_rows)(
        rows if precision.endswith("int8") else rows[:1]
    )
    layers = Layers(Graph(directory / "encoder.onnx"), tensors, model.settings, precision, inputs)
    encoder_outputs = add_encoder(layers)
    hidden = layers.graph.evaluate(encoder_outputs["hidden"])
    layers.graph.save(encoder_outputs)

    selected_rows = {
        "head.output.weight": lambda: tensors["head.output.weight"][outputs],
        "head.output.bias": lambda: tensors["head.output.bias"][outputs],
    }
    head_tensors = Tensors(tensors.loaders | selected_rows)
    layers = Layers(
        Graph(directory / "head.onnx"), head_tensors, model.settings, precision, {"hidden": hidden}
    )
    logits = add_head(layers, layers.inputs["hidden"])
    layers.graph.evaluate(logits)
    layers.graph.save({"logits": logits})
    (directory / "sizes.json").write_text(json.dumps({"max_length": max_length}))


def _list_calibration_texts(model: ModelFolder, max_length: int) -> list[str]:
    """Return varied text, from which int8 takes each layer's activation range."""
    texts = Path(__file__).with_name("calibration.txt").read_text("utf-8").splitlines()
    # A sample of the vocabulary covers random text, and vocabularies other than BERT's.
    characters = [token for token in model.vocabulary.tokens if len(token) == 1]
    texts.append("".join(characters[:: len(characters) // 48 + 1]))
    return [text[:max_length] for text in texts if text]


def _prepack_encoder(directory: Path) -> None:
    """Replace the encoder with one whose prepacked weights sessions can memory-map."""
    unpacked = (directory / "encoder.onnx").rename(directory / "unpacked.onnx")
    save_packed(unpacked, directory / "packed.onnx")
    (directory / "packed.onnx").rename(directory / "encoder.onnx")
    unpacked.unlink()
    (directory / "encoder.data").unlink(missing_ok=True)
