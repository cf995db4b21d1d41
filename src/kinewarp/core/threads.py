"""Sharing work among as many threads as NumPy's BLAS is allowed, and sharing their memory."""

import ctypes
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_POOL = threading.Lock()
_M_ARENA_MAX = -8  # from glibc's malloc.h


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """``work`` on each item, in order. Each thread gets one BLAS thread, so none is idle or extra.

    The BLAS limit belongs to the whole process, so only one pool runs at a time. A caller that
    finds one running, as a nested one does, works alone.
    """
    if len(items) > 1 and _POOL.acquire(blocking=False):
        try:
            allowed = min((library["num_threads"] for library in _blas().info()), default=1)
            if allowed > 1:
                with _blas().limit(limits=1), ThreadPoolExecutor(allowed) as pool:
                    return list(pool.map(work, items))
        finally:
            _POOL.release()
    return [work(item) for item in items]


def share_one_heap() -> None:
    """Let threads reuse each other's freed memory. With glibc, each would hold on to its peak."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
