"""Write a model folder's networks for LiteRT too: python -m tools.tflite FOLDER

Each integer weight and each scale is carried over as it is. A converter would quantise again, and the two runtimes
could then not share templates and thresholds.
"""

from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema

from edgeiris_capture.arrays import Floats, Integers
from edgeiris_capture.errors import InputError
from edgeiris_models.bundle import ENCODER_FILE, LOCATOR_FILE
from edgeiris_models.runtimes import TFLITE_SUFFIX, origin_mark
from tools.command import run

_TYPES = {np.dtype(np.int8): schema.TensorType.INT8, np.dtype(np.int32): schema.TensorType.INT32}
# The first version of each that takes int8.
_VERSIONS = {"CONV_2D": 3, "PAD": 2, "ADD": 2, "RESIZE_NEAREST_NEIGHBOR": 2, "DEPTH_TO_SPACE": 2}
_UINT8_TO_INT8 = -128


class _Writer:
    """A TFLite graph. A tensor is its number, and is laid out channels last."""

    def __init__(self) -> None:
        self.graph, self._buffers = schema.SubGraphT(tensors=[], operators=[]), [schema.BufferT()]

    def activation(self, shape: list[int], quantization: Any) -> int:
        return self._tensor(schema.TensorT(shape=shape, type=schema.TensorType.INT8, quantization=quantization))

    def constant(self, values: Integers, scales: Floats | None = None) -> int:
        self._buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        tensor = schema.TensorT(shape=values.shape, type=_TYPES[values.dtype], buffer=len(self._buffers) - 1)
        if scales is not None:
            tensor.quantization = schema.QuantizationParametersT(scale=scales, zeroPoint=np.zeros(len(scales), int))
        return self._tensor(tensor)

    def operator(self, name: str, inputs: list[int], output: int, options: Any) -> int:
        kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self.graph.operators.append(schema.OperatorT(list(_VERSIONS).index(name), inputs, [output], kind, options))
        return output

    def file(self, description: str) -> bytes:
        numbers = {getattr(schema.BuiltinOperator, name): version for name, version in _VERSIONS.items()}
        codes = [schema.OperatorCodeT(number, None, version, number) for number, version in numbers.items()]
        builder = flatbuffers.Builder()
        builder.Finish(schema.ModelT(3, codes, [self.graph], description, self._buffers).Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _tensor(self, tensor: Any) -> int:
        tensor.name = str(len(self.graph.tensors))
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1


class _Translation:
    """Of an ONNX graph in which each operator stands between a DequantizeLinear and a QuantizeLinear."""

    def __init__(self, path: Path) -> None:
        graph = onnx.shape_inference.infer_shapes(onnx.load(path)).graph
        self._path, self._nodes, self.writer = path, list(graph.node), _Writer()
        self._values = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        self._shapes = {
            each.name: [axis.dim_value for axis in each.type.tensor_type.shape.dim]
            for each in (*graph.input, *graph.value_info)
        }
        self._makers = {node.output[0]: node for node in self._nodes}
        self._users = {node.input[0]: node for node in self._nodes}
        self._tensors = {"crop": self._activation("crop")}
        self.writer.graph.inputs = [self._tensors["crop"]]
        for node in self._nodes:
            if node.input[0] not in self._values:
                self._tensors[node.output[0]] = self._translate(node)
        self.writer.graph.outputs = [self._tensors[graph.output[0].name]]

    def _translate(self, node: onnx.NodeProto) -> int:
        source, writer = self._tensors[node.input[0]], self.writer
        match node.op_type:
            case "QuantizeLinear" | "DequantizeLinear" | "Transpose":  # The one transpose puts the channels last.
                return source
            case "Conv":
                return self._convolution(node, source)
            case "Add":
                inputs = [source, self._tensors[node.input[1]]]
                return writer.operator("ADD", inputs, self._activation(node.output[0]), schema.AddOptionsT())
            case "Resize":
                inputs = [source, writer.constant(np.array(self._shapes[node.output[0]][2:], np.int32))]
                options = schema.ResizeNearestNeighborOptionsT()
                return writer.operator("RESIZE_NEAREST_NEIGHBOR", inputs, self._moved(node, source), options)
            case "DepthToSpace":
                options = schema.DepthToSpaceOptionsT(_attributes(node)["blocksize"])
                return writer.operator("DEPTH_TO_SPACE", [source], self._moved(node, source), options)
        raise InputError(f"{self._path}: the operator {node.op_type} cannot be converted")

    def _convolution(self, node: onnx.NodeProto, source: int) -> int:
        writer, output = self.writer, self._activation(node.output[0])
        (weights, scales), (biases, bias_scales) = (
            (self._values[name] for name in self._makers[each].input[:2]) for each in node.input[1:]
        )
        order = np.arange(len(weights))
        if shuffle := next((each for each in self._nodes if self._feeds(node, each, "DepthToSpace")), None):
            order = order.reshape(-1, _attributes(shuffle)["blocksize"] ** 2).T.ravel()  # TFLite takes blocks first.
        stride, before = _attributes(node)["strides"][0], _attributes(node)["pads"][0]
        padding, after = schema.Padding.SAME, weights.shape[-1] - stride - before
        if before > after:  # SAME would put the odd row after the picture.
            plain = writer.graph.tensors[source]
            padded = writer.activation(np.add(plain.shape, [0, before, before, 0]).tolist(), plain.quantization)
            amounts = writer.constant(np.array([[0, 0], [before, 0], [before, 0], [0, 0]], np.int32))
            source = writer.operator("PAD", [source, amounts], padded, schema.PadOptionsT())
            padding = schema.Padding.VALID
        filters = writer.constant(weights[order].transpose(0, 2, 3, 1), scales[order])
        inputs = [source, filters, writer.constant(biases[order], bias_scales[order])]
        return writer.operator("CONV_2D", inputs, output, schema.Conv2DOptionsT(padding, stride, stride))

    def _feeds(self, node: onnx.NodeProto, later: onnx.NodeProto, kind: str) -> bool:
        quantised = self._users[node.output[0]].output[0]
        return later.op_type == kind and self._makers[later.input[0]].input[0] == quantised

    def _activation(self, name: str) -> int:
        """With the range that the next node gives it. A ReLU or a clip lies in that range."""
        quantiser = self._users.get(name)
        if quantiser is None or quantiser.op_type != "QuantizeLinear":
            raise InputError(f"{self._path} is not wholly int8")
        scale, zero = (self._values[each].item() for each in quantiser.input[1:])
        quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero + _UINT8_TO_INT8])
        return self.writer.activation(self._channels_last(name), quantization)

    def _moved(self, node: onnx.NodeProto, source: int) -> int:
        """The output of an operator that only moves values about."""
        return self.writer.activation(
            self._channels_last(node.output[0]), self.writer.graph.tensors[source].quantization
        )

    def _channels_last(self, name: str) -> list[int]:
        batch, channels, rows, columns = self._shapes[name]
        return [batch, rows, columns, channels]


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}


def main(folder: Path) -> None:
    for path in (folder / LOCATOR_FILE, folder / ENCODER_FILE):
        path.with_suffix(TFLITE_SUFFIX).write_bytes(_Translation(path).writer.file(origin_mark(path)))


if __name__ == "__main__":
    run(main)
