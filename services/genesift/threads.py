"""Threads for the stages that are a single task. No result may depend on how many there are."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Each holds a block of sites, for all the people.
MOST_THREADS = 8
# A new thread sees the default, so work within work stays on its thread.
_THREADS = ContextVar("threads", default=1)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    token = _THREADS.set(min(count, MOST_THREADS))
    try:
        yield
    finally:
        _THREADS.reset(token)


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`, with a few items ahead. It gains only where `function` frees the interpreter."""
    if (threads := _THREADS.get()) == 1:
        yield from map(function, items)
        return
    ahead: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            ahead.append(pool.submit(function, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
