"""Tensors on a GPU: their own memory, the current stream, and no wait."""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor

from qrlab import _library
from qrlab._library import Plan, View, cached_plans, check, load

_clock = itertools.count(1)


def geqrf(a: Tensor, precision: str) -> tuple[Tensor, Tensor]:
    """Give H and tau."""
    shape = a.shape
    h, tau = a.new_empty(shape), a.new_empty((*shape[:-2], min(shape[-2], shape[-1])))
    a, view = _locate(a)
    _run(load().qrlab_factor, a, (view, View(h.data_ptr()), View(tau.data_ptr())), 0, precision)
    return h, tau


def qr(a: Tensor, full: bool, positive: bool, precision: str) -> tuple[Tensor, Tensor]:
    """Give Q and R."""
    *batch, m, n = a.shape
    if full:  # columns of zeros add no reflection, and make the thin Q square
        q, r = qr(torch.nn.functional.pad(a, (0, m - n)), False, positive, precision)
        return q, r[..., :n].contiguous()
    q, r = a.new_empty((*batch, m, min(m, n))), a.new_empty((*batch, min(m, n), n))
    a, view = _locate(a)
    flags = _library.POSITIVE_DIAGONAL if positive else 0
    _run(load().qrlab_qr, a, (view, View(q.data_ptr()), View(r.data_ptr())), flags, precision)
    return q, r


def solve(a: Tensor, b: Tensor, rcond: float | None, precision: str) -> Tensor:
    """Give x, for `a` and `b` of one type and batch shape."""
    rhs = b.shape[-1]
    x = a.new_empty((*a.shape[:-2], a.shape[-1], rhs))
    (a, a_view), (b, b_view) = _locate(a), _locate(b)
    tolerance = _library.tolerance(rcond, torch.finfo(a.dtype).eps)
    views = (a_view, b_view, View(x.data_ptr()))
    _run(load().qrlab_least_squares, a, views, _library.RELATIVE_RANK, precision, rhs, tolerance)
    return x


def _locate(a: Tensor) -> tuple[Tensor, View]:
    """Give a view, and the tensor that keeps its memory alive: a copy if no view describes `a`."""
    if a.is_contiguous():
        return a, View(a.data_ptr())
    a = a.reshape(-1, *a.shape[-2:])
    (batch, m, n), (matrix, row, column) = a.shape, a.stride()
    stacked = batch == 1 or matrix >= (m - 1) * row + n
    side_by_side = matrix >= n and row >= (batch - 1) * matrix + n
    if (column == 1 or n == 1) and row >= n and (stacked or side_by_side):
        return a, View(a.data_ptr(), matrix, row)
    a = a.contiguous()
    return a, View(a.data_ptr())


def _run(
    function: Callable[..., int],
    a: Tensor,
    views: tuple[View, View, View],
    flags: int,
    precision: str,
    rhs: int | None = None,
    tolerance: float = 0.0,
    *,
    last_try: bool = False,
) -> None:
    """Call the library in the current stream, with that stream's own plan."""
    device = a.get_device()
    stream = torch._C._cuda_getCurrentRawStream(device)  # the public way takes as long as a small QR
    capturing = stream != 0 and torch.cuda.is_current_stream_capturing()
    key = (a.shape, a.dtype, device, stream, flags, precision, rhs, tolerance)
    try:
        plan = known = cached_plans.get(key)
        if plan is None:
            *batch, m, n = a.shape
            all_flags = flags | _library.DEVICE_MEMORY | (_library.FLOAT64 if a.dtype == torch.float64 else 0)
            plan = Plan((math.prod(batch), m, n), all_flags, f"cuda:{device}", precision, rhs, tolerance)
            plan = cached_plans.setdefault(key, plan)
        plan.last_use = next(_clock)
        if capturing:
            plan.captured = True
        elif known is None:  # destroying a plan waits for the device, which a capture forbids
            _library.trim_cache(_library.MOST_PLANS, _library.MOST_INPUT_BYTES)
        check(function(plan.handle, *views, stream))
    except MemoryError as error:
        if capturing or last_try:
            raise torch.OutOfMemoryError(str(error)) from None
        _library.release_memory()
        torch.cuda.empty_cache()
        _run(function, a, views, flags, precision, rhs, tolerance, last_try=True)
