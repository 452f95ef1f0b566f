"""Giving a context variable a value for one iterator only."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")
V = TypeVar("V")


def iterate_with(
    variable: ContextVar[V], value: V, start: Callable[[], Iterable[T]]
) -> Iterator[T]:
    """Yields the items of `start()`. The variable has the value only while an item is being made.

    Iterators take turns on one thread: a fetch runs in the middle of a page of its stream. So a
    plain `variable.set(value)` would be seen by the wrong iterator.
    """
    run = copy_context().run
    run(variable.set, value)
    items = run(lambda: iter(start()))
    while True:
        try:
            item = run(next, items)
        except StopIteration:
            return
        yield item
