"""The Kind for torch's tensors."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from qrlab import _gradients, _operators


def working(a: Tensor) -> Tensor:
    dtype = a.dtype
    if a.layout != torch.strided:
        raise TypeError(f"qrlab takes dense tensors, not {a.layout}")
    if dtype in (torch.float32, torch.float64):
        return a
    if dtype in (torch.float16, torch.bfloat16):
        return a.float()
    if dtype.is_complex:
        raise TypeError(f"qrlab takes real matrices only, not {dtype}")
    raise TypeError(f"qrlab takes tensors of floats of 16, 32 or 64 bits, not {dtype}")


def _is_plain(a: Tensor) -> bool:
    """Tell whether nothing in torch needs to see the call. Going round it saves more time than a small QR takes."""
    return (
        not torch.compiler.is_compiling()
        and type(a) is Tensor
        and (a.is_cuda or a.is_cpu)
        and not (a.requires_grad or a.is_neg())
        and not torch._C._are_functorch_transforms_active()
        and torch._C._len_torch_dispatch_stack() == 0
        and forward_ad._current_level < 0
    )


def pivot(a: Tensor) -> tuple[Tensor, Tensor]:
    order = _operators.order_operator(a.detach())
    return a.gather(-1, order.unsqueeze(-2).expand(a.shape)), order


def geqrf(a: Tensor, precision: str) -> Any:
    return _operators.geqrf(a, precision) if _is_plain(a) else _gradients.Geqrf.apply(a, precision)


def qr(a: Tensor, full: bool, positive: bool, precision: str) -> Any:
    if _is_plain(a):
        return _operators.qr(a, full, positive, precision)
    return _gradients.QR.apply(a, full, positive, precision)


def r_only(a: Tensor, positive: bool, precision: str) -> tuple[Tensor, Tensor]:
    if a.requires_grad and torch.is_grad_enabled():  # the derivative needs Q
        return a.new_empty(0), qr(a, False, positive, precision)[1]
    h, tau = geqrf(a, precision)
    r = h[..., : tau.shape[-1], :]
    if positive:
        r = torch.where(r.diagonal(0, -2, -1).unsqueeze(-1) < 0, -r, r)
    return a.new_empty(0), r.triu()


def lstsq(a: Tensor, b: Tensor, rcond: float | None, precision: str) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    if a.device != b.device:
        raise ValueError(f"a is on {a.device} and b is on {b.device}")
    dtype = torch.promote_types(a.dtype, b.dtype)
    a, b = a.to(dtype), b.to(dtype)
    if a.shape[:-2] != b.shape[:-2]:
        batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        a, b = a.expand(*batch, -1, -1), b.expand(*batch, -1, -1)
    if _is_plain(a) and _is_plain(b):
        x, rank = _operators.solve(a, b, rcond, precision)
    else:
        x, rank = _gradients.Solve.apply(a, b, rcond, precision)
    residuals = _squared_residuals(a, b, x) if a.shape[-2] > a.shape[-1] else a.new_empty(0)
    return x, residuals, rank.flatten() if a.is_cuda else rank, a.new_empty(0)


def _squared_residuals(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    with torch.autocast("cuda" if a.is_cuda else "cpu", enabled=False):
        return (b - a @ x).square().sum(dim=-2)
