"""How kernels are compiled.

Kernels are serial and release the GIL: numba's own threads abort under a threaded server. A kernel calls only
kernels of its own file, because the cache does not notice a change in another.
"""

from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.extending import intrinsic


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return njit(function, nogil=True, cache=True)
    except RuntimeError:  # no folder is writable, so compile in each process
        return njit(function, nogil=True)


def _popcount(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


# For use in kernels: the number of set bits, in the word's own type; and the place of the lowest one.
popcount: Callable[..., Any] = intrinsic(_popcount)
lowest_bit: Callable[..., int] = intrinsic(_lowest_bit)
