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

from anonymization.engine.tagger.encoding import FEATURES
from anonymization.engine.tagger.files import WIDTH
from anonymization.engine.tagger.windows import OUTPUTS
from anonymization.training.batches import ID, Batch
from anonymization.training.network import HEADS, Layer, Network

FUSED = "com.microsoft"
# Seven bits: processors without VNNI overflow on sums of full 8-bit products.
WEIGHT_LIMIT = 63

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
        network(embedded, rows[..., :FEATURES], torch.from_numpy(batch.lengths))
    for hook in hooks:
        hook.remove()
    return {module: tuple(np.median(pairs, axis=0)) for module, pairs in seen.items()}


class Graph:
    def __init__(self, ranges: Ranges) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._ranges = ranges

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Inputs are the names of earlier results, or arrays."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def layer(self, states: str, layer: Layer) -> str:
        bytes_in, scale, zero = self._quantized(states, layer.qkv)
        weights, scales = _weights(layer.qkv)
        inputs = (bytes_in, weights, layer.qkv.bias, scale, scales, "", zero)
        read = self.add("QAttention", *inputs, domain=FUSED, num_heads=HEADS)
        states = self._normed(self._linear(read, layer.mix), states, layer.mix_norm)
        inner = self.add("Gelu", self._linear(states, layer.up), domain=FUSED)
        return self._normed(self._linear(inner, layer.down), states, layer.down_norm)

    def _linear(self, states: str, linear: nn.Linear) -> str:
        bytes_in, scale, zero = self._quantized(states, linear)
        weights, scales = _weights(linear)
        inputs = (bytes_in, weights, scale, scales, zero, "", linear.bias)
        return self.add("MatMulIntegerToFloat", *inputs, domain=FUSED)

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
    width = add("Shape", "embedded", start=1, end=2)
    positions = add("Slice", network.positions, np.array([0]), width)
    states = add("Add", add("Add", "embedded", mixed), positions)
    norm = network.norm
    states = add("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)
    for layer in network.layers:
        assert isinstance(layer, Layer)
        states = graph.layer(states, layer)
    outputs = add("Add", add("MatMul", states, network.head.weight.T), network.head.bias)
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
