"""NumPy arrays, and through them all that lies in host memory."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qrlab import _library
from qrlab._library import Plan, View, check, load

Array = NDArray[Any]


class Arrays:
    """The Kind for arrays, worked on one device."""

    def __init__(self, device: str) -> None:
        self.device = str(device)

    def working(self, a: Any) -> Array:
        array = np.asarray(a)
        dtype = array.dtype
        if dtype.kind == "c":
            raise TypeError(f"qrlab takes real matrices only, not {dtype}")
        if dtype.kind in "biu":
            return array.astype(np.float64)
        if (dtype.kind != "f" and dtype.name != "bfloat16") or dtype.itemsize > 8:
            raise TypeError(f"qrlab takes integers, and floats of 16, 32 or 64 bits, not {dtype}")
        return array.astype(np.float64 if dtype.itemsize == 8 else np.float32, copy=False)

    def order(self, a: Array) -> Array:
        """Give the order in which pivoting takes the columns."""
        a, plan = _packed(a), self._plan(a, 0, "auto")
        order = np.empty((*a.shape[:-2], a.shape[-1]), np.int64)
        check(load().qrlab_pivot(plan.handle, _view(a), order.ctypes.data, None))
        return order

    def pivot(self, a: Array) -> tuple[Array, Array]:
        order = self.order(a)
        return np.take_along_axis(a, order[..., None, :], axis=-1), order

    def geqrf(self, a: Array, precision: str) -> tuple[Array, Array]:
        *batch, m, n = a.shape
        a, plan = _packed(a), self._plan(a, 0, precision)
        h, tau = np.empty(a.shape, a.dtype), np.empty((*batch, min(m, n)), a.dtype)
        check(load().qrlab_factor(plan.handle, _view(a), _view(h), _view(tau), None))
        return h, tau

    def qr(self, a: Array, full: bool, positive: bool, precision: str) -> tuple[Array, Array]:
        *batch, m, n = a.shape
        inner = m if full else min(m, n)
        flags = (_library.FULL_Q if full else 0) | (_library.POSITIVE_DIAGONAL if positive else 0)
        a, plan = _packed(a), self._plan(a, flags, precision)
        q, r = np.empty((*batch, m, inner), a.dtype), np.empty((*batch, inner, n), a.dtype)
        check(load().qrlab_qr(plan.handle, _view(a), _view(q), _view(r), None))
        return q, r

    def r_only(self, a: Array, positive: bool, precision: str) -> tuple[Array]:
        h, tau = self.geqrf(a, precision)
        r = h[..., : tau.shape[-1], :]
        if positive:
            r = np.where(r.diagonal(0, -2, -1)[..., None] < 0, -r, r)
        return (np.triu(r),)

    def solve(self, a: Array, b: Array, rcond: float | None, precision: str) -> tuple[Array, Array, Array]:
        """Give x, the ranks and the residuals' norms, for `a` and `b` of one type and batch shape."""
        batch, n, rhs = a.shape[:-2], a.shape[-1], b.shape[-1]
        tolerance = _library.tolerance(rcond, float(np.finfo(a.dtype).eps))
        a, b, plan = _packed(a), _packed(b), self._plan(a, _library.RELATIVE_RANK, precision, rhs, tolerance)
        x, rank, norms = np.empty((*batch, n, rhs), a.dtype), np.empty(batch, np.int64), np.empty((*batch, rhs))
        check(load().qrlab_least_squares(plan.handle, _view(a), _view(b), _view(x), None))
        check(load().qrlab_report(plan.handle, None, rank.ctypes.data, None, norms.ctypes.data))
        return x, rank, norms

    def lstsq(self, a: Array, b: Array, rcond: float | None, precision: str) -> tuple[Array, Array, Array, Array]:
        batch, dtype = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), np.result_type(a, b)
        a, b = (np.broadcast_to(x.astype(dtype, copy=False), batch + x.shape[-2:]) for x in (a, b))
        x, rank, norms = self.solve(a, b, rcond, precision)
        m, n = a.shape[-2:]
        # NumPy has no residuals for a deficient system. In a batch, one must not cost the others theirs.
        has_residuals = m > n and (a.ndim > 2 or rank == n)
        residuals = np.square(norms).astype(dtype) if has_residuals else np.empty(0, dtype)
        return x, residuals, rank[()], np.empty(0, dtype)

    def _plan(self, a: Array, flags: int, precision: str, rhs: int | None = None, tolerance: float = 0.0) -> Plan:
        """Plan for one call. For host memory that is cheap: the library keeps the workspaces."""
        *batch, m, n = a.shape
        if a.dtype == np.float64:
            flags |= _library.FLOAT64
        return Plan((math.prod(batch), m, n), flags, self.device, precision, rhs, tolerance)


def _packed(a: Array) -> Array:
    return a if a.flags.c_contiguous and a.flags.aligned else a.copy()


def _view(packed: Array) -> View:
    return View(packed.ctypes.data)
