"""Running sums and their extremes, eight slots at a time.

The compiler cannot vectorise a running sum, so this loop is written in LLVM's portable vectors. It
does the same arithmetic as the plain loop in `search`, which finishes the slots that are left over.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
_WHOLE, _REAL = ir.VectorType(ir.IntType(64), LANES), ir.VectorType(ir.DoubleType(), LANES)
_ZERO, _REAL_ZERO = _WHOLE([0] * LANES), _REAL([0.0] * LANES)


class _Vectors:
    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def load(self, data: Any, position: Any) -> Any:
        address = self.builder.bitcast(self.builder.gep(data, [position]), _WHOLE.as_pointer())
        return self.builder.load(address, align=8)

    def pick(self, low: Any, high: Any, lanes: Any) -> Any:
        """Lanes of two vectors, numbered on from the first into the second."""
        return self.builder.shuffle_vector(
            low, high, ir.VectorType(ir.IntType(32), LANES)([*lanes])
        )

    def spread(self, number: Any) -> Any:
        first = self.builder.insert_element(_REAL_ZERO, number, ir.IntType(32)(0))
        return self.pick(first, first, [0] * LANES)

    def running_sums(self, slots: Any, carried: Any) -> Any:
        """The sums up to each slot. `carried` holds the sum so far in every lane, and moves on."""
        for shift in 1, 2, 4:
            earlier = self.pick(_ZERO, slots, range(LANES - shift, 2 * LANES - shift))
            slots = self.builder.add(slots, earlier)
        before, total = self.builder.load(carried), self.pick(slots, slots, [LANES - 1] * LANES)
        self.builder.store(self.builder.add(before, total), carried)
        return self.builder.add(slots, before)

    def scaled(self, sums: Any, scale: Any) -> Any:
        return self.builder.fmul(self.builder.sitofp(sums, _REAL), scale)

    def beyond(self, sign: str, one: Any, other: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(sign, one, other), one, other)

    def keep(self, sign: str, values: Any, extremes: Any) -> None:
        self.builder.store(self.beyond(sign, values, self.builder.load(extremes)), extremes)

    def extreme(self, sign: str, extremes: Any) -> Any:
        values = self.builder.load(extremes)
        for shift in 4, 2, 1:
            others = self.pick(values, values, range(shift, LANES + shift))
            values = self.beyond(sign, others, values)
        return self.first(values)

    def first(self, values: Any) -> Any:
        return self.builder.extract_element(values, ir.IntType(32)(0))


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    minus, plus, spans = (
        context.make_array(kind)(context, builder, array).data
        for kind, array in zip(signature.args[:3], arguments, strict=False)
    )
    start, end, down, up, has_inner_cuts = arguments[3:]
    vectors, signs, whole = _Vectors(builder), "><><", start.type
    down, up = vectors.spread(down), vectors.spread(up)
    totals = [cgutils.alloca_once_value(builder, _ZERO) for _ in range(2)]
    extremes = [cgutils.alloca_once_value(builder, _REAL_ZERO) for _ in signs]
    with cgutils.for_range_slice(builder, start, end, whole(LANES)) as (slot, _):
        own = [vectors.load(plane, slot) for plane in (minus, plus)]
        sums = list(map(vectors.running_sums, own, totals))
        is_minus, is_plus = map(vectors.scaled, sums, (down, up))
        lead = builder.fsub(is_plus, is_minus)
        vectors.keep(">", lead, extremes[0])
        vectors.keep("<", lead, extremes[1])
        with builder.if_then(has_inner_cuts):
            was_minus, was_plus = map(vectors.scaled, map(builder.sub, sums, own), (down, up))
            pair = builder.add(slot, slot)
            low, high = (vectors.load(spans, builder.add(pair, whole(at))) for at in (0, LANES))
            can_cut = builder.icmp_signed("!=", vectors.pick(low, high, range(1, 16, 2)), _ZERO)
            corners = builder.fsub(is_plus, was_minus), builder.fsub(was_plus, is_minus)
            for sign, corner, kept in zip("><", corners, extremes[2:], strict=True):
                vectors.keep(sign, builder.select(can_cut, corner, _REAL_ZERO), kept)
    results = [vectors.first(builder.load(total)) for total in totals]
    results += map(vectors.extreme, signs, extremes)
    return context.make_tuple(builder, signature.return_type, results)


def _scan_leads(
    _: Any, minus: Any, plus: Any, spans: Any, start: Any, end: Any, down: Any, up: Any, inner: Any
) -> Any:
    arrays = minus, plus, spans
    if any(array.layout != "C" or array.dtype != types.int64 for array in arrays):
        return None
    results = types.Tuple([types.int64] * 2 + [types.float64] * 4)
    rest = types.int64, types.int64, types.float64, types.float64, types.boolean
    return results(*arrays, *rest), _generate


# Over a multiple of LANES slots: both classes' sums, then the most and the least by which class 1
# leads after a slot, and the same for the corners of the bins that can be cut inside.
scan_leads = cast(
    Callable[..., tuple[int, int, float, float, float, float]], intrinsic(_scan_leads)
)
