"""Writes a LiteRT model op by op.

TensorFlow's converter gives the same ops, but takes five seconds even for a small encoder.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "int8": schema.TensorType.INT8,
}
_SCHEMA_VERSION = 3
_INT8_LIMIT = 127

# A tensor's number in the graph, or the value of a new constant.
Operand = int | np.ndarray


class Graph:
    """Float32 ops over a matrix whose number of rows is set when it runs."""

    def __init__(self, width: int) -> None:
        self._tensors: list[schema.TensorT] = []
        self._operators: list[schema.OperatorT] = []
        self._buffers = [schema.BufferT()]  # The first is reserved, and empty.
        self._codes: list[int] = []
        self.input = self._tensor(shape=[1, width], shapeSignature=[-1, width])

    def _tensor(self, **fields: Any) -> int:
        self._tensors.append(schema.TensorT(name=str(len(self._tensors)), **fields))
        return len(self._tensors) - 1

    def _constant(self, value: np.ndarray, **fields: Any) -> int:
        self._buffers.append(schema.BufferT(data=np.frombuffer(value.tobytes(), np.uint8)))
        kind = _TYPES[value.dtype.name]
        buffer = len(self._buffers) - 1
        return self._tensor(shape=list(value.shape), type=kind, buffer=buffer, **fields)

    def _rank(self, tensor: int) -> int:
        return len(self._tensors[tensor].shape)

    def apply(self, op: str, *operands: Operand, **options: Any) -> int:
        """`op` is spelled as its options are in the schema, such as `BatchMatMul`."""
        names = {name.replace("_", ""): code for name, code in vars(schema.BuiltinOperator).items()}
        if (code := names[op.upper()]) not in self._codes:
            self._codes.append(code)
        inputs = [x if isinstance(x, int) else self._constant(x) for x in operands]
        # LiteRT works out the sizes, but takes its fast kernels only if the rank is stated.
        rank = self._tensors[inputs[-1]].shape[0] if op == "Reshape" else self._rank(inputs[0])
        operator = schema.OperatorT(
            self._codes.index(code), inputs, [self._tensor(shape=[1] * rank)]
        )
        if options:
            table = "ReducerOptions" if op == "Mean" else f"{op}Options"
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = getattr(schema, f"{table}T")(**options)
        self._operators.append(operator)
        return operator.outputs[0]

    def dense(self, x: int, kernel: np.ndarray, bias: np.ndarray) -> int:
        """In int8, with a scale for each output and, as it runs, one for each row of `x`."""
        scales = np.maximum(np.abs(kernel).max(axis=0), np.finfo(np.float16).tiny) / _INT8_LIMIT
        quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=np.zeros(len(scales), np.int64)
        )
        steps = np.round(kernel / scales).astype(np.int8).T
        weights = self._constant(steps, quantization=quantization)
        return self.apply("FullyConnected", x, weights, bias, asymmetricQuantizeInputs=True)

    def serialise(self, outputs: list[int]) -> bytes:
        last_short_code = schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
        model = schema.ModelT(
            version=_SCHEMA_VERSION,
            operatorCodes=[
                schema.OperatorCodeT(min(code, last_short_code), builtinCode=code)
                for code in self._codes
            ],
            subgraphs=[schema.SubGraphT(self._tensors, [self.input], outputs, self._operators)],
            buffers=self._buffers,
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
