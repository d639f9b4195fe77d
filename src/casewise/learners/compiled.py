"""How kernels are compiled.

Kernels are serial and release the GIL: numba's own threads abort under a threaded server. A kernel calls only
kernels of its own file, because the cache does not notice a change in another.
"""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import intrinsic


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return njit(function, nogil=True, cache=True)
    except RuntimeError:  # no folder is writable, so compile in each process
        return njit(function, nogil=True)


def _popcount(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


# The number of set bits, in the word's own type. For use in kernels.
popcount: Callable[..., Any] = intrinsic(_popcount)
