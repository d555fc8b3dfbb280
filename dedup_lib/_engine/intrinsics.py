"""Single machine instructions that numba has no name for. Each docstring gives the plain Python."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils
from numpy import uint64

from dedup_lib._engine.compiling import step


def _address(context: Any, builder: Any, types: Any, arguments: Any, kind: Any, size: int) -> Any:
    """Of `data[at:at + size]`, as one value of that kind. The caller must know that all those bytes exist."""
    array = context.make_array(types[0])(context, builder, arguments[0])
    if context.enable_boundscheck:  # NUMBA_BOUNDSCHECK=1, as in the tests
        first = context.cast(builder, arguments[1], types[1], numba.intp)
        for end in (first, builder.add(first, first.type(size - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer())


def _load_word(_context: Any, data: Any, at: Any) -> Any:
    """`int.from_bytes(data[at:at + 8], "little")`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, arguments, ir.IntType(64), 8), align=1)

    return numba.uint64(data, at), emit


def _store_word(_context: Any, data: Any, at: Any, _word: Any) -> Any:
    """`data[at:at + 8] = word.to_bytes(8, "little")`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(context, builder, signature.args, arguments, ir.IntType(64), 8), align=1
        )

    return numba.void(data, at, numba.uint64), emit


def _copy_block(_context: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    """`target[at:at + 32] = source[start:start + 32]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind, types = ir.VectorType(ir.IntType(8), 32), signature.args
        block = builder.load(_address(context, builder, types, arguments, kind, 32), align=1)
        builder.store(block, _address(context, builder, types[2:], arguments[2:], kind, 32), align=1)

    return numba.void(source, start, target, at), emit


def _flagged(_context: Any, data: Any, at: Any, _flag: Any) -> Any:
    """`sum(1 << i for i in range(64) if data[at + i] & flag)`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.IntType(8), 64)
        block = builder.load(_address(context, builder, signature.args, arguments, kind, 64), align=1)
        first = builder.insert_element(kind(None), arguments[2], cgutils.int32_t(0))
        flags = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, 64)(None))
        return builder.bitcast(
            builder.icmp_unsigned("!=", builder.and_(block, flags), kind(None)), ir.IntType(64)
        )

    return numba.uint64(data, at, numba.uint8), emit


def _prefetch(_context: Any, data: Any, at: Any) -> Any:
    """Ask for `data[at]` to be brought into the cache, and do not wait for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.bitcast(builder.gep(array.data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, to keep, as data

    return numba.void(data, at), emit


def _popcount(_context: Any, word: Any) -> Any:
    """`word.bit_count()`."""
    return numba.int64(numba.uint64), lambda _context, builder, _signature, words: builder.ctpop(words[0])


def _scale(_context: Any, word: Any, size: Any) -> Any:
    """`word * size >> 64`, which maps a uint64 into `range(size)` as `%` would, but without a division."""

    def emit(_context: Any, builder: Any, _signature: Any, factors: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return numba.uint64(numba.uint64, numba.uint64), emit


_intrinsic: Callable[..., Any] = extending.intrinsic
load_word: Callable[[np.ndarray, int], uint64] = _intrinsic(_load_word)
store_word: Callable[[np.ndarray, int, uint64], None] = _intrinsic(_store_word)
copy_block: Callable[[np.ndarray, int, np.ndarray, int], None] = _intrinsic(_copy_block)
flagged: Callable[[np.ndarray, int, int], uint64] = _intrinsic(_flagged)
prefetch: Callable[[np.ndarray, int | uint64], None] = _intrinsic(_prefetch)
popcount: Callable[[uint64], int] = _intrinsic(_popcount)
scale: Callable[[uint64, uint64], uint64] = _intrinsic(_scale)


@step
def lowest_bit(word: uint64) -> int:
    """The number of the lowest bit that is set."""
    return popcount(~word & (word - uint64(1)))


@step
def bits_below(count: int) -> uint64:
    """`2**min(count, 64) - 1`."""
    return (uint64(1) << uint64(count)) - uint64(1) if count < 64 else ~uint64(0)


@step
def copy_bytes(source: np.ndarray, start: int, stop: int, target: np.ndarray, at: int) -> int:
    """Copy `source[start:stop]` to `target[at:]`, and return its end there. Both need 32 spare bytes."""
    copy_block(source, start, target, at)
    if stop - start > 32:
        for done in range(32, stop - start, 32):
            copy_block(source, start + done, target, at + done)
    return at + stop - start
