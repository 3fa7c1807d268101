"""The innermost steps of training, on eight codebook vectors at once.

Left to itself, the compiler vectorises only long loops, and scatters a vector's update over
memory. So these steps name their vector instructions. A codebook is (features, vectors).
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
FEATURES_AT_ONCE = 4
MOST_VECTORS = 2**16
"""A vector's index must fit into the last 16 bits of its squared distance."""

_INTEGER = ir.IntType(64)
_FLOATS, _INTEGERS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(_INTEGER, LANES)
_FUSED = ["contract"]


@intrinsic
def measure_lanes(_: Any, codebook: Any, batch: Any, place: Any, first: Any, squares: Any) -> Any:
    """Write `||batch[place] - codebook[:, v]||^2` to `squares[v]` for eight v from `first` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, first = _Code(context, builder, signature, arguments), arguments[3]
        sums = [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in range(FEATURES_AT_ONCE)]
        for total, (_, _, gaps) in zip(sums, code.gaps(first), strict=True):
            square = builder.fmul(gaps, gaps, flags=_FUSED)
            builder.store(builder.fadd(builder.load(total), square, flags=_FUSED), total)
        a, b, c, d = map(builder.load, sums)
        found = builder.fadd(builder.fadd(a, b), builder.fadd(c, d))
        builder.store(found, code.lanes_at(4, first), align=8)

    return types.void(codebook, batch, types.int64, types.int64, squares), generate


@intrinsic
def least_key(_: Any, squares: Any, skipped: Any) -> Any:
    """The least key but for one vector's. A key is a square's bits, and the index in the last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _Code(context, builder, signature, arguments)
        least = cgutils.alloca_once_value(builder, _INTEGERS(2**63 - 1))
        for first in code.loop(LANES):
            bits = builder.bitcast(builder.load(code.lanes_at(0, first), align=8), _INTEGERS)
            keys = builder.or_(builder.and_(bits, _INTEGERS(-MOST_VECTORS)), code.indices(first))
            counts = builder.icmp_signed("!=", code.indices(first), code.repeated(arguments[1]))
            so_far = builder.load(least)
            is_less = builder.and_(counts, builder.icmp_signed("<", keys, so_far))
            builder.store(builder.select(is_less, keys, so_far), least)
        name, kind = f"llvm.vector.reduce.smin.v{LANES}i64", ir.FunctionType(_INTEGER, [_INTEGERS])
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [builder.load(least)])

    return types.int64(squares, types.int64), generate


@intrinsic
def pull_vector(_: Any, codebook: Any, batch: Any, place: Any, vector: Any, stride: Any) -> Any:
    """`codebook[:, vector] += stride * (batch[place] - codebook[:, vector])`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, (vector, stride) = _Code(context, builder, signature, arguments), arguments[3:]
        first = builder.and_(vector, _INTEGER(-LANES))
        is_own = builder.icmp_signed("==", code.indices(first), code.repeated(vector))
        for address, old, gaps in code.gaps(first):
            step = builder.fmul(code.repeated(stride), gaps, flags=_FUSED)
            moved = builder.select(is_own, builder.fadd(old, step, flags=_FUSED), old)
            builder.store(moved, address, align=8)

    return types.void(codebook, batch, types.int64, types.int64, types.float64), generate


class _Code:
    """Writes the instructions of one call."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.builder = context, builder
        self.kinds, self.arguments = signature.args, arguments

    def loop(self, stride: int) -> Iterator[Any]:
        """Put the instructions that follow in a loop along the first argument."""
        end = self.builder.extract_value(self._array(0).shape, 0)
        with cgutils.for_range_slice(self.builder, _INTEGER(0), end, _INTEGER(stride)) as (at, _):
            yield at

    def gaps(self, first: Any) -> Iterator[tuple[Any, Any, Any]]:
        """For each feature: the lanes' address, their values, and the row's value less those.

        The call's first arguments are the codebook, the batch and the place.
        """
        builder = self.builder
        for start in self.loop(FEATURES_AT_ONCE):
            for offset in range(FEATURES_AT_ONCE):
                feature = builder.add(start, _INTEGER(offset))
                own = builder.load(self._address(1, self.arguments[2], feature))
                values = builder.load(address := self.lanes_at(0, feature, first), align=8)
                yield address, values, builder.fsub(self.repeated(own), values)

    def lanes_at(self, argument: int, *index: Any) -> Any:
        return self.builder.bitcast(self._address(argument, *index), _FLOATS.as_pointer())

    def indices(self, first: Any) -> Any:
        return self.builder.add(self.repeated(first), _INTEGERS(list(range(LANES))))

    def repeated(self, value: Any) -> Any:
        empty, zeros = (ir.VectorType(kind, LANES)(None) for kind in (value.type, ir.IntType(32)))
        one = self.builder.insert_element(empty, value, _INTEGER(0))
        return self.builder.shuffle_vector(one, empty, zeros)

    def _array(self, argument: int) -> Any:
        make = self.context.make_array(self.kinds[argument])
        return make(self.context, self.builder, self.arguments[argument])

    def _address(self, argument: int, *index: Any) -> Any:
        kind, array = self.kinds[argument], self._array(argument)
        return cgutils.get_item_pointer(self.context, self.builder, kind, array, index)
