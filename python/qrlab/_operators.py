"""The library's calls as torch operators, which torch.compile and vmap take whole."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qrlab import _cuda
from qrlab._arrays import Array, Arrays

_CPU = Arrays("cpu")


def _as_array(a: Tensor) -> Array:
    return np.from_dlpack(a.detach())  # Tensor.numpy would forbid resizing the storage for good


def geqrf(a: Tensor, precision: str) -> tuple[Tensor, Tensor]:
    """Give H and tau."""
    if a.is_cuda:
        return _cuda.geqrf(a, precision)
    h, tau = _CPU.geqrf(_as_array(a), precision)
    return torch.from_numpy(h), torch.from_numpy(tau)


def qr(a: Tensor, full: bool, positive: bool, precision: str) -> tuple[Tensor, Tensor]:
    """Give Q and R."""
    if a.is_cuda:
        return _cuda.qr(a, full, positive, precision)
    q, r = _CPU.qr(_as_array(a), full, positive, precision)
    return torch.from_numpy(q), torch.from_numpy(r)


def solve(a: Tensor, b: Tensor, rcond: float | None, precision: str) -> tuple[Tensor, Tensor]:
    """Give x and the ranks, for `a` and `b` of one type and batch shape. A GPU gives no ranks."""
    if a.is_cuda:
        return _cuda.solve(a, b, rcond, precision), _unfilled_rank(a)
    x, rank, _ = _CPU.solve(_as_array(a), _as_array(b), rcond, precision)
    return torch.from_numpy(x), torch.from_numpy(rank)


def order(a: Tensor) -> Tensor:
    """Give the order in which pivoting takes the columns. The library finds it from host memory."""
    if a.is_cuda and torch.cuda.is_current_stream_capturing():
        raise RuntimeError("pivoting waits for the GPU, so a CUDA graph cannot capture it")
    return torch.from_numpy(Arrays(str(a.device)).order(_as_array(a.cpu()))).to(a.device)


def _unfilled_rank(a: Tensor) -> Tensor:
    return a.new_empty((*a.shape[:-2], 0) if a.is_cuda else a.shape[:-2], dtype=torch.int64)


def _geqrf_shapes(a: Tensor, precision: str) -> tuple[Tensor, Tensor]:
    *batch, m, n = a.shape
    return a.new_empty(a.shape), a.new_empty((*batch, torch.sym_min(m, n)))


def _qr_shapes(a: Tensor, full: bool, positive: bool, precision: str) -> tuple[Tensor, Tensor]:
    *batch, m, n = a.shape
    inner = m if full else torch.sym_min(m, n)
    return a.new_empty((*batch, m, inner)), a.new_empty((*batch, inner, n))


def _solve_shapes(a: Tensor, b: Tensor, rcond: float | None, precision: str) -> tuple[Tensor, Tensor]:
    return a.new_empty((*a.shape[:-2], a.shape[-1], b.shape[-1])), _unfilled_rank(a)


def _order_shapes(a: Tensor) -> Tensor:
    return a.new_empty((*a.shape[:-2], a.shape[-1]), dtype=torch.int64)


def _register(function: Callable[..., Any], shapes: Callable[..., Any], *tags: torch.Tag) -> Any:
    operator = torch.library.custom_op(
        f"qrlab::{function.__name__}", function, mutates_args=(), device_types=("cpu", "cuda"), tags=tags
    )
    operator.register_fake(shapes)

    def mapped(info: Any, dimensions: tuple[int | None, ...], *arguments: Any) -> tuple[Any, int]:
        """Make vmap's dimension one more of the batch."""

        def lead(x: Any, dimension: int | None) -> Any:
            if not isinstance(x, Tensor):
                return x
            return x.expand(info.batch_size, *x.shape) if dimension is None else x.movedim(dimension, 0)

        return operator(*map(lead, arguments, dimensions)), 0

    operator.register_vmap(mapped)
    return getattr(torch.ops.qrlab, function.__name__).default


geqrf_operator = _register(geqrf, _geqrf_shapes)
qr_operator = _register(qr, _qr_shapes)
solve_operator = _register(solve, _solve_shapes)
order_operator = _register(order, _order_shapes, torch.Tag.cudagraph_unsafe)
