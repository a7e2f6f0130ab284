"""Writes a trained network as an 8-bit ONNX graph, on onnxruntime's fused operators.

Activation ranges are fixed here, not measured per batch at run time. A text's result therefore
never depends on the texts beside it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from anonymization.engine.tagger.encoding import FEATURES, FURTHER_PIECE, PLACE
from anonymization.engine.tagger.files import WIDTH
from anonymization.engine.tagger.windows import OUTPUTS
from anonymization.training.batches import ID, Batch
from anonymization.training.network import FULL_LAYERS, HEADS, POSITIONS, Layer, Network

FUSED = "com.microsoft"
# Seven bits: processors without VNNI overflow on sums of full 8-bit products.
WEIGHT_LIMIT = 63
# Before each of the upper layers: a word whose log-odds of being a name are lower stays no name.
RULED_OUT = (-7.0, -7.0, -7.0, -7.0)

Ranges = dict[nn.Module, tuple[float, float]]


@torch.no_grad()
def input_ranges(network: Network, embeddings: Tensor, batches: Iterable[Batch]) -> Ranges:
    """For each linear map, the median over batches of its lowest and highest input."""
    seen: dict[nn.Module, list[tuple[float, float]]] = {}

    def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(module, []).append((inputs[0].min().item(), inputs[0].max().item()))

    linears = [module for module in network.modules() if isinstance(module, nn.Linear)]
    hooks = [module.register_forward_pre_hook(note) for module in linears]
    for batch in batches:
        rows = torch.from_numpy(batch.rows).long()
        embedded = embeddings[rows[..., ID]].float()
        network(embedded, rows[..., :FEATURES], torch.from_numpy(batch.lengths), min(RULED_OUT))
    for hook in hooks:
        hook.remove()
    return {module: tuple(np.median(pairs, axis=0)) for module, pairs in seen.items()}


class Graph:
    def __init__(self, ranges: Ranges) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._ranges = ranges
        self.width = self.add("Shape", "embedded", start=1, end=2)
        self.steps = self.add("Slice", np.arange(POSITIONS), np.array([0]), self.width)

    def add(self, operator: str, *inputs: Any, results: int = 1, **attributes: Any) -> str:
        """Inputs are the names of earlier results, or arrays. Returns the last result's name."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        outputs = [f"{operator}{len(self.nodes)}.{index}" for index in range(results)]
        self.nodes.append(helper.make_node(operator, names, outputs, outputs[0], **attributes))
        return outputs[-1]

    def layer(self, states: str, layer: Layer) -> str:
        bytes_in, scale, zero = self._quantized(states, layer.qkv)
        weights, scales = _weights(layer.qkv)
        inputs = (bytes_in, weights, layer.qkv.bias, scale, scales, "", zero)
        read = self.add("QAttention", *inputs, domain=FUSED, num_heads=HEADS)
        return self._after_attention(read, states, layer)

    def sparse_layer(self, states: str, layer: Layer, is_open: str) -> str:
        """Works only on the open pieces, which read all the others."""
        add, last = self.add, np.array([-1])
        marks = add("Cast", is_open, to=TensorProto.INT64)
        # At least two, since a product with one row is summed in another order.
        count = add("Max", add("ReduceMax", add("ReduceSum", marks, last), keepdims=0), [2])
        places = add("Unsqueeze", add("TopK", marks, count, results=2), last)
        chosen = add("GatherND", states, places, batch_dims=1)
        query, key, value = (
            self._linear(source, layer.qkv, slice(part * WIDTH, (part + 1) * WIDTH))
            for part, source in enumerate([chosen, states, states])
        )
        read = add("MultiHeadAttention", query, key, value, domain=FUSED, num_heads=HEADS)
        # The open pieces' new rows stand in order behind all the old ones. Scattering is slower.
        rows = add("Concat", states, self._after_attention(read, chosen, layer), axis=1)
        behind = add("Add", add("CumSum", marks, np.array(1), exclusive=1), self.width)
        places = add("Unsqueeze", add("Where", is_open, behind, self.steps), last)
        return add("GatherND", rows, places, batch_dims=1)

    def open_pieces(self, outputs: str, first_piece: str, is_text: str, ruled_out: float) -> str:
        add = self.add
        outside = add("Gather", outputs, np.array(0), axis=2)
        likeliest = add("Gather", outputs, np.arange(1, OUTPUTS - 1), axis=2)
        odds = add("Sub", add("ReduceMax", likeliest, axes=[2], keepdims=0), outside)
        likely = add("And", is_text, add("Greater", odds, np.float32(ruled_out)))
        return add("GatherElements", likely, first_piece, axis=1)

    def head(self, states: str, head: nn.Linear) -> str:
        return self.add("Add", self.add("MatMul", states, head.weight.T), head.bias)

    def _after_attention(self, read: str, states: str, layer: Layer) -> str:
        states = self._normed(self._linear(read, layer.mix), states, layer.mix_norm)
        inner = self.add("Gelu", self._linear(states, layer.up), domain=FUSED)
        return self._normed(self._linear(inner, layer.down), states, layer.down_norm)

    def _linear(self, states: str, linear: nn.Linear, columns: slice = slice(None)) -> str:
        bytes_in, scale, zero = self._quantized(states, linear)
        weights, scales = _weights(linear)
        inputs = (bytes_in, weights[:, columns], scale, scales[columns], zero, "")
        return self.add("MatMulIntegerToFloat", *inputs, linear.bias[columns], domain=FUSED)

    def _normed(self, change: str, states: str, norm: nn.LayerNorm) -> str:
        total = self.add("Add", change, states)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def _quantized(self, states: str, linear: nn.Linear) -> tuple[str, np.float32, np.uint8]:
        low, high = self._ranges[linear]
        scale = np.float32((high - low) / 255)
        zero = np.uint8(round(-low / scale))
        return self.add("QuantizeLinear", states, scale, zero), scale, zero

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


def exported(network: Network, ranges: Ranges) -> bytes:
    graph = Graph(ranges)
    add = graph.add
    offsets = 16 * np.arange(FEATURES, dtype=np.int32)
    values = add("Gather", network.feature_values, add("Add", "features", offsets))
    mixed = add("MatMul", add("Reshape", values, np.array([0, 0, -1])), network.feature_mix)
    positions = add("Slice", network.positions, np.array([0]), graph.width)
    states = add("Add", add("Add", "embedded", mixed), positions)
    norm = network.norm
    states = add("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)
    layers = [layer for layer in network.layers if isinstance(layer, Layer)]
    for layer in layers[:FULL_LAYERS]:
        states = graph.layer(states, layer)
    place = add("Cast", add("Gather", "features", np.array(PLACE), axis=2), to=TensorProto.INT64)
    back = add("Max", add("Sub", place, FURTHER_PIECE), 0)
    first_piece = add("Max", add("Sub", graph.steps, back), 0)
    is_text = add("Greater", place, 0)
    for layer, ruled_out in zip(layers[FULL_LAYERS:], RULED_OUT, strict=True):
        is_open = graph.open_pieces(
            graph.head(states, network.head), first_piece, is_text, ruled_out
        )
        states = graph.sparse_layer(states, layer, is_open)
    outputs = graph.head(states, network.head)
    described = helper.make_tensor_value_info
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "tagger",
            [
                described("embedded", TensorProto.FLOAT, ["windows", "pieces", WIDTH]),
                described("features", TensorProto.INT32, ["windows", "pieces", FEATURES]),
            ],
            [described(outputs, TensorProto.FLOAT, ["windows", "pieces", OUTPUTS])],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


def _weights(linear: nn.Linear) -> tuple[Tensor, Tensor]:
    weights = linear.weight.detach().T
    scales = weights.abs().amax(0) / WEIGHT_LIMIT
    return (weights / scales).round().to(torch.int8).contiguous(), scales
