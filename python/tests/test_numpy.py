"""Arrays, against NumPy and SciPy."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import qrlab

SHAPES = [(5, 5), (70, 33), (4, 9), (1, 1), (3, 6, 4), (2, 1, 3, 4, 7), (0, 3, 3), (2, 0, 3), (2, 3, 0)]


def normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape)


def assert_same(got: Any, want: Any, tolerance: float = 1e-10) -> None:
    """Compare two arrays or two tuples of them, with their shapes and types."""
    assert isinstance(got, tuple) == isinstance(want, tuple)
    for ours, theirs in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)


@pytest.mark.parametrize("mode", ["reduced", "complete", "r", "raw"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-12)])
def test_qr_equals_numpys(shape: tuple[int, ...], mode: Any, dtype: type, tolerance: float) -> None:
    a = normal(*shape).astype(dtype)
    assert_same(qrlab.qr(a, mode), np.linalg.qr(a, mode), tolerance)
    assert_array_equal(a, normal(*shape).astype(dtype))


def test_geqrf_equals_lapacks() -> None:
    a = normal(9, 6)
    assert_same(qrlab.geqrf(a), scipy.linalg.qr(a, mode="raw")[0])


@pytest.mark.parametrize("shape", [(9, 6), (6, 9), (40, 40)], ids=str)
def test_pivoting_equals_scipys(shape: tuple[int, int]) -> None:
    a = normal(*shape)
    for ours, theirs in (("reduced", "economic"), ("complete", "full")):
        q, r, order = scipy.linalg.qr(a, mode=theirs, pivoting=True)
        assert_same(qrlab.qr(a, ours, pivoting=True), (q, r, order.astype(np.int64)))
    assert_same(qrlab.qr(a, "r", pivoting=True), (r[: min(shape)], order.astype(np.int64)))
    pivots, orders = order[: min(shape)], qrlab.geqrf(np.stack([a, a[:, ::-1]]), pivoting=True)[2]
    assert_array_equal(orders[:, : min(shape)], [pivots, shape[1] - 1 - pivots])


@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_positive_diagonal(mode: Any) -> None:
    a = normal(4, 8, 5)
    q, r = qrlab.qr(a, mode, positive=True)
    assert (r.diagonal(0, -2, -1) > 0).all()
    assert_allclose(q @ r, a, atol=1e-13)
    assert_same(qrlab.qr(a, "r", positive=True), r[:, :5])


LAYOUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::-1, ::-1],
    "sliced": lambda a: a[::2, 1:, :-1],
    "broadcast": lambda a: np.broadcast_to(a[0], a.shape),
    "big-endian": lambda a: a.astype(">f8"),
    "unaligned": lambda a: np.frombuffer(b"\0" + a.tobytes(), offset=1).reshape(a.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(layout: str) -> None:
    a = LAYOUTS[layout](normal(4, 7, 5))
    assert_same(qrlab.qr(a), np.linalg.qr(np.array(a, np.float64)))


def test_other_types_are_converted() -> None:
    assert_same(qrlab.qr([[3, 1], [4, 2]]), np.linalg.qr([[3, 1], [4, 2]]))
    half = normal(6, 4).astype(np.float16)
    assert_same(qrlab.qr(half), np.linalg.qr(half.astype(np.float32)), 1e-5)


def test_precision_reaches_the_library() -> None:
    a = normal(200, 200).astype(np.float32)

    def error(precision: str) -> float:
        q, r = qrlab.qr(a, precision=precision)
        return np.linalg.norm(q @ r - a) / np.linalg.norm(a)

    assert error("auto") < 2e-6 < 2e-5 < error("tf32") < 1e-2


SYSTEMS = {
    "tall": (normal(30, 4), normal(30, 2)),
    "vector": (normal(30, 4), normal(30)),
    "square": (normal(5, 5), normal(5)),
    "wide": (normal(3, 8), normal(3, 2)),
    "deficient": (normal(20, 2) @ normal(2, 5), normal(20)),
    "a column of rounding error": (normal(20, 3) * [1, 1, 1e-17], normal(20)),
    "zero": (np.zeros((4, 2)), normal(4)),
    "no rows": (np.zeros((0, 2)), np.zeros(0)),
    "no columns": (np.zeros((3, 0)), normal(3, 2)),
    "mixed types": (normal(9, 3).astype(np.float32), np.arange(9)),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_lstsq_equals_numpys(name: str) -> None:
    got, (x, residuals, rank, _) = qrlab.lstsq(*SYSTEMS[name]), np.linalg.lstsq(*SYSTEMS[name])
    assert_same((got.solution, got.residuals), (x, residuals))
    assert got.rank == rank


def test_rcond() -> None:
    a, b = normal(20, 3) * [1, 1, 1e-6], normal(20)
    for rcond in (None, -1, 0, 1e-9, 1e-3):
        assert qrlab.lstsq(a, b, rcond).rank == (2 if rcond == 1e-3 else 3)


def test_lstsq_broadcasts() -> None:
    a, b = normal(2, 1, 9, 3), normal(4, 9, 2)
    x, residuals, rank, _ = qrlab.lstsq(a, b)
    assert_same((x, residuals, rank), (np.linalg.pinv(a) @ b, ((a @ x - b) ** 2).sum(-2), np.full((2, 4), 3)))
    assert qrlab.lstsq(a, normal(2, 1, 9)).solution.shape == (2, 1, 3)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_matrix_spoils_only_itself(bad: float) -> None:
    a, b = normal(3, 6, 4), normal(3, 6, 1)
    spoilt = a.copy()
    spoilt[1, 5, 3] = bad
    for call in (qrlab.qr, qrlab.geqrf, lambda x: qrlab.lstsq(x, b)[:2], lambda x: qrlab.qr(x, pivoting=True)[:2]):
        for got, want in zip(call(spoilt), call(a), strict=True):
            assert np.isnan(got[1]).all()
            assert_array_equal(got[::2], want[::2])


def test_threads_keep_their_results_apart() -> None:
    def rank(columns: int) -> int:
        return qrlab.lstsq(normal(30, columns) @ normal(columns, 8), normal(30), 1e-10).rank

    wanted = [1, 2, 3, 4] * 25
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(rank, wanted)) == wanted


MISTAKES: dict[str, tuple[type[Exception], Callable[[], Any]]] = {
    "real matrices only": (TypeError, lambda: qrlab.qr(np.eye(2, dtype=complex))),
    "not <U1": (TypeError, lambda: qrlab.qr([["a"]])),
    "not float128": (TypeError, lambda: qrlab.qr(np.eye(2, dtype=np.longdouble))),
    "at least two dimensions": (ValueError, lambda: qrlab.geqrf(np.ones(3))),
    "unknown mode 'full'": (ValueError, lambda: qrlab.qr(np.eye(2), "full")),
    "LAPACK's signs": (ValueError, lambda: qrlab.qr(np.eye(2), "raw", positive=True)),
    'precision "fp8"': (ValueError, lambda: qrlab.qr(np.eye(2, dtype=np.float32), precision="fp8")),
    "as many rows": (ValueError, lambda: qrlab.lstsq(np.eye(2), np.ones(3))),
    "broadcast": (ValueError, lambda: qrlab.lstsq(np.ones((2, 3, 3)), np.ones((4, 3, 1)))),
    "rcond": (ValueError, lambda: qrlab.lstsq(np.eye(2), np.ones(2), np.nan)),
    "CUDA is unavailable": (RuntimeError, lambda: qrlab.qr(np.eye(2), device="cuda:99")),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes(message: str) -> None:
    exception, call = MISTAKES[message]
    with pytest.raises(exception, match=message):
        call()
