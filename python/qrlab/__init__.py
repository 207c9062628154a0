"""Batched QR and least squares, for NumPy arrays and PyTorch tensors.

Each function takes matrices in the last two dimensions of an array or a tensor, and
returns the same kind. A tensor is worked where it lies, on the CPU or a GPU. An array
is worked on the CPU, unless `device` is "cuda", "cuda:N" or "auto".
"""

from typing import Any, Generic, Literal, NamedTuple, TypeVar

from qrlab import _library
from qrlab._arrays import Arrays
from qrlab._kind import Kind

__all__ = ["GeqrfResult", "LstsqResult", "QRResult", "geqrf", "lstsq", "qr", "release_memory"]

Array = TypeVar("Array")


class QRResult(NamedTuple, Generic[Array]):
    """A = Q·R."""

    Q: Array
    R: Array


class GeqrfResult(NamedTuple, Generic[Array]):
    """R and the reflectors in one matrix, and the reflectors' scales."""

    a: Array
    tau: Array


class LstsqResult(NamedTuple, Generic[Array]):
    """What `lstsq` returns."""

    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


def qr(
    a: Any,
    mode: Literal["reduced", "complete", "r", "raw"] = "reduced",
    *,
    pivoting: bool = False,
    positive: bool = False,
    precision: str = "auto",
    device: str | None = None,
) -> Any:
    """Factor each m×n matrix as Q·R, like `numpy.linalg.qr` and `torch.linalg.qr`.

    With k = min(m, n), the modes give:

    - "reduced": Q (m×k) and R (k×n);
    - "complete": Q (m×m) and R (m×n);
    - "r": R alone for an array, and an empty Q with R for a tensor;
    - "raw": the results of `geqrf`, with the first transposed.

    `pivoting` appends the order P of the columns, as SciPy does: Q·R = a[:, P].
    `positive` leaves no negative entry on R's diagonal.
    `precision` is the arithmetic of float32's large products, such as "fast" or "tf32".
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"unknown mode {mode!r}; choose from 'reduced', 'complete', 'r', 'raw'")
    if mode == "raw" and positive:
        raise ValueError("mode 'raw' keeps LAPACK's signs, so it does not take positive=True")
    kind = _kind_of(a, device)
    a = _matrices(kind, a)
    if pivoting:
        a, order = kind.pivot(a)

    if mode == "raw":
        h, tau = kind.geqrf(a, precision)
        factors = (h.swapaxes(-1, -2), tau)
    elif mode == "r":
        factors = kind.r_only(a, positive, precision)
    else:
        q, r = kind.qr(a, mode == "complete" and a.shape[-2] > a.shape[-1], positive, precision)
        factors = QRResult(q, r)

    if pivoting:
        return (*factors, order)
    return factors[0] if len(factors) == 1 else factors


def geqrf(a: Any, *, pivoting: bool = False, precision: str = "auto", device: str | None = None) -> Any:
    """Factor each matrix into LAPACK's compact form, like `torch.geqrf`.

    The first result holds R on and above its diagonal, and the reflectors below it. The
    second is their scales, tau. `pivoting` appends the order of the columns, as in `qr`.
    """
    kind = _kind_of(a, device)
    a = _matrices(kind, a)
    if pivoting:
        a, order = kind.pivot(a)
        return (*kind.geqrf(a, precision), order)
    return GeqrfResult(*kind.geqrf(a, precision))


def lstsq(
    a: Any, b: Any, rcond: float | None = None, *, precision: str = "auto", device: str | None = None
) -> LstsqResult[Any]:
    """Minimise ‖a·x − b‖, like `numpy.linalg.lstsq` and `torch.linalg.lstsq`.

    Where many x do, the solution is the one of least norm. The batch dimensions broadcast.
    `b` holds vectors if it has one dimension, or the shape of `a` without the last.
    A pivot under `rcond` times the longest column counts as zero.

    The residuals are squared norms, and are empty unless `a` is tall. The rank is empty for
    tensors on a GPU, which would have to wait for it. The singular values are always empty.
    """
    if _is_tensor(a) != _is_tensor(b):
        raise TypeError("a and b must both be tensors, or neither")
    if rcond is not None and not rcond < 1:
        raise ValueError(f"rcond must be under 1, not {rcond}")
    kind = _kind_of(a, device)
    a, b = _matrices(kind, a), kind.working(b)
    vectors = b.ndim == 1 or b.shape == a.shape[:-1]
    columns = b[..., None] if vectors else b
    if columns.ndim < 2 or columns.shape[-2] != a.shape[-2]:
        raise ValueError(f"a has shape {tuple(a.shape)} and b {tuple(b.shape)}, but they must have as many rows")
    x, residuals, rank, singular_values = kind.lstsq(a, columns, rcond, precision)
    return LstsqResult(x[..., 0] if vectors else x, residuals, rank, singular_values)


def release_memory() -> None:
    """Free the cached plans and their GPU memory, but for those that a CUDA graph has captured."""
    _library.release_memory()


def _is_tensor(a: object) -> bool:
    return hasattr(a, "requires_grad")  # which needs no import of torch


def _kind_of(a: object, device: str | None) -> Kind:
    if not _is_tensor(a):
        return Arrays(device or "cpu")
    if device is not None:
        raise ValueError("device= is for NumPy arrays; a tensor is worked where it lies, so move it with .to()")
    import qrlab._tensors

    return qrlab._tensors


def _matrices(kind: Kind, a: Any) -> Any:
    a = kind.working(a)
    if a.ndim < 2:
        raise ValueError(f"a must have at least two dimensions, but its shape is {tuple(a.shape)}")
    return a
