"""Scatters, segmented reductions, exact sums and sorts for NumPy, PyTorch and any other array with DLPack."""

from tally import _host
from tally._api import Plan, argsort, gather, reduce, scatter, segment_reduce, sort
from tally._library import backends

__all__ = ["Plan", "argsort", "backends", "gather", "reduce", "scatter", "segment_reduce", "sort"]
__version__: str = _host.version
