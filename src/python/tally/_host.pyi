from collections.abc import Callable
from typing import Any, TypeAlias

_Queue: TypeAlias = tuple[int, Callable[[int, int], Any]] | None

version: str
space: str
xla_segment_sum: object

def scatter(
    out: Any,
    values: Any,
    index: Any,
    sources: Any,
    weights: Any,
    extremes: Any,
    op: str,
    fresh: bool,
    exact: bool,
    check: bool,
    queue: _Queue,
    /,
) -> None: ...

segment_reduce = scatter

def try_scatter_add(
    out: Any, values: Any, index: Any, fresh: bool, exact: bool, check: bool, queue: _Queue, /
) -> bool: ...
def gather(out: Any, values: Any, index: Any, check: bool, queue: _Queue, /) -> None: ...
def reduce(out: Any, values: Any, keep: int, op: str, exact: bool, queue: _Queue, /) -> None: ...
def count_bins(index: Any, limit: int, check: bool, queue: _Queue, /) -> int: ...
def new_plan() -> object: ...
def apply_plan(plan: object, out: Any, values: Any, index: Any, fresh: bool, exact: bool, queue: _Queue, /) -> None: ...
def sort(keys: Any, arrays: list[Any], stable: bool, descending: bool, queue: _Queue, /) -> None: ...
def argsort(order: Any, keys: Any, descending: bool, queue: _Queue, /) -> None: ...
