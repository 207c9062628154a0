"""Tensors on each device, against torch on the CPU."""

import math
from collections.abc import Callable
from typing import Any

import pytest
import torch
from torch import Tensor
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import qrlab

SHAPES = [(6, 4), (3, 6, 6), (2, 3, 4, 6), (0, 3, 3), (2, 0, 3), (2, 3, 0)]


def normal(*shape: int, device: str) -> Tensor:
    return torch.randn(shape, dtype=torch.float64, device=device)


def assert_same(got: Any, want: Any, device: str, tolerance: float = 1e-9) -> None:
    assert_close(list(got), [x.to(device) for x in want], rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float64, 1e-12)], ids=str)
def test_factors_equal_torchs(device: str, shape: tuple[int, ...], dtype: torch.dtype, tolerance: float) -> None:
    original = torch.randn(shape, dtype=dtype)
    a = original.to(device, copy=True)
    for mode in ("reduced", "complete", "r"):
        assert_same(qrlab.qr(a, mode), torch.linalg.qr(original, mode), device, tolerance)
    assert_same(qrlab.geqrf(a), torch.geqrf(original), device, tolerance)
    assert torch.equal(a.cpu(), original)


LAYOUTS: dict[str, Callable[[Tensor], Tensor]] = {
    "transposed": lambda a: a.mT,
    "framed": lambda a: a[:, 1:, 1:-1],
    "every other matrix": lambda a: a[::2],
    "every other column": lambda a: a[..., ::2],
    "side by side": lambda a: a.transpose(0, 1),
    "expanded": lambda a: a[0].expand(3, -1, -1),
    "two batch dimensions, swapped": lambda a: a.unflatten(0, (2, 3)).transpose(0, 1),
    "lazily negated": lambda a: torch.complex(a, a).conj().imag,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(device: str, layout: str) -> None:
    a = LAYOUTS[layout](normal(6, 6, 6, device=device))
    assert_same(qrlab.qr(a), torch.linalg.qr(a.cpu()), device)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_16_bit_floats_are_worked_in_float32(device: str, dtype: torch.dtype) -> None:
    a = torch.randn(6, 4, device=device).to(dtype)
    assert_same(qrlab.qr(a), torch.linalg.qr(a.float().cpu()), device, 1e-5)


def test_pivoting_and_positive_diagonal(device: str) -> None:
    a = normal(3, 6, 4, device=device)
    q, r, order = qrlab.qr(a, pivoting=True, positive=True)
    diagonal = r.diagonal(0, -2, -1)
    assert (diagonal > 0).all()
    assert (diagonal.diff() < 0).all()
    assert_close(q @ r, a.take_along_dim(order[:, None], -1))
    assert_close(qrlab.qr(a, "r", pivoting=True, positive=True)[1], r)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [((6, 4), (6, 2)), ((6, 4), (6,)), ((3, 6, 4), (3, 6)), ((1, 6, 4), (3, 6, 2)), ((3, 4, 6), (3, 4, 2))],
    ids=str,
)
def test_lstsq_equals_torchs(device: str, a_shape: tuple[int, ...], b_shape: tuple[int, ...]) -> None:
    a, b = normal(*a_shape, device=device), normal(*b_shape, device=device)
    got, want = qrlab.lstsq(a, b), torch.linalg.lstsq(a.cpu(), b.cpu(), driver="gelsd")
    assert_same(got[:2], want[:2], device)
    assert got.rank.shape == (0,) if device == "cuda" else (got.rank == 4).all()


def test_lstsq_of_deficient_rank_has_least_norm(device: str) -> None:
    a, b = normal(3, 6, 2, device=device) @ normal(3, 2, 4, device=device), normal(3, 6, 2, device=device)
    assert_close(qrlab.lstsq(a, b).solution.cpu(), torch.linalg.pinv(a.cpu()) @ b.cpu())


def test_residuals_ignore_autocast(device: str) -> None:
    a, b = torch.randn(6, 4, device=device), torch.randn(6, 2, device=device)
    with torch.autocast(device, torch.bfloat16):
        got = qrlab.lstsq(a, b)
    assert_close(got, qrlab.lstsq(a, b))


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("size", [6, 300])
def test_a_bad_matrix_spoils_only_itself(device: str, bad: float, size: int) -> None:
    a, b = torch.randn(6, size, size, device=device), torch.randn(6, size, 1, device=device)
    spoilt = a.clone()
    spoilt[1, 0, 0] = spoilt[3, 0, -1] = spoilt[5, -1, -1] = bad
    for call in (lambda x: qrlab.qr(x).R, lambda x: qrlab.geqrf(x).a, lambda x: qrlab.lstsq(x, b).solution):
        got = call(spoilt)
        shows = got.isnan() if math.isnan(bad) else ~got.isfinite()
        assert shows[1::2].flatten(1).any(1).all()
        assert torch.equal(got[::2], call(a)[::2])
    assert torch.equal(qrlab.qr(spoilt).Q[::2], qrlab.qr(a).Q[::2])


@pytest.mark.parametrize("shape", [(6, 4), (2, 4, 6), (2, 4, 4)], ids=str)
def test_gradients_of_qr(device: str, shape: tuple[int, ...]) -> None:
    a = normal(*shape, device=device).requires_grad_()
    assert gradcheck(qrlab.qr, a, check_batched_grad=True)
    assert gradgradcheck(qrlab.qr, a, fast_mode=True)
    assert gradcheck(lambda x: qrlab.qr(x, "r", positive=True)[1], a, fast_mode=True)
    assert gradcheck(lambda x: qrlab.qr(x, pivoting=True)[:2], a, fast_mode=True)


@pytest.mark.parametrize(("a_shape", "b_shape"), [((6, 4), (3, 6, 2)), ((4, 6), (4,)), ((4, 4), (4, 2))], ids=str)
def test_gradients_of_lstsq(device: str, a_shape: tuple[int, ...], b_shape: tuple[int, ...]) -> None:
    a, b = normal(*a_shape, device=device).requires_grad_(), normal(*b_shape, device=device).requires_grad_()
    assert gradcheck(lambda *system: qrlab.lstsq(*system)[:2], (a, b))
    assert gradgradcheck(lambda *system: qrlab.lstsq(*system).solution, (a, b), fast_mode=True)
    assert gradcheck(lambda sides: qrlab.lstsq(a.detach(), sides).solution, b, fast_mode=True)


def test_gradient_of_lstsq_at_deficient_rank(device: str) -> None:
    inputs = [normal(*shape, device=device).requires_grad_() for shape in ((6, 2), (2, 4), (6, 2))]
    assert gradcheck(lambda left, right, b: qrlab.lstsq(left @ right, b, 1e-10).solution, inputs)


def test_a_missing_derivative_is_an_error() -> None:
    a = torch.randn(6, 4, requires_grad=True)
    for output in (qrlab.geqrf(a).a, qrlab.qr(a, "complete").Q):
        with pytest.raises(NotImplementedError, match="no derivative"):
            output.sum().backward()
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        qrlab.qr(forward.make_dual(a.detach(), torch.ones(6, 4)))


def test_function_transforms(device: str) -> None:
    a, b = normal(6, 3, 4, device=device), normal(6, 2, device=device)

    def loss(linalg: Any) -> Callable[[Tensor], Tensor]:
        return lambda x: linalg.qr(x).Q.sum() + linalg.lstsq(x, b.to(x.device)).solution.sum()

    want = []
    for matrix in a.cpu().unbind(1):
        want += torch.autograd.grad(loss(torch.linalg)(matrix.requires_grad_()), matrix)
    assert_same(torch.func.vmap(torch.func.grad(loss(qrlab)), in_dims=1)(a), want, device)


def test_operators_keep_torchs_rules(device: str) -> None:
    a, b = normal(3, 6, 4, device=device), normal(3, 6, 2, device=device)
    qrlab.qr(a)  # which registers them
    ops, checks = torch.ops.qrlab, ("test_schema", "test_faketensor")
    for operator, arguments in (
        (ops.geqrf, (a, "auto")),
        (ops.qr, (a, False, True, "auto")),
        (ops.qr, (a, True, False, "auto")),
        (ops.solve, (a, b, None, "auto")),
        (ops.order, (a,)),
    ):
        torch.library.opcheck(operator, arguments, test_utils=checks)
    assert qrlab.qr(a.to("meta")).R.shape == (3, 4, 4)


def test_compile(device: str) -> None:
    def step(a: Tensor, b: Tensor) -> Tensor:
        q, r = qrlab.qr(2 * a, positive=True)
        fit = qrlab.lstsq(a, b)
        order = qrlab.qr(a.detach(), "r", pivoting=True)[2]
        return (
            q.sum() + r.sum() + fit.solution.sum() + fit.residuals.sum() + (qrlab.geqrf(a.detach()).tau * order).sum()
        )

    # Inductor's code for a CPU would take longer to build than all the other tests take to run.
    compiled = torch.compile(step, fullgraph=True, backend="inductor" if device == "cuda" else "aot_eager")
    for batch in (3,) if device == "cuda" else (3, 2):  # a second size makes it dynamic
        inputs = normal(batch, 6, 4, device=device).requires_grad_(), normal(batch, 6, 2, device=device)
        got, want = compiled(*inputs), step(*inputs)
        assert_close(got, want)
        assert_close(torch.autograd.grad(got, inputs[0]), torch.autograd.grad(want, inputs[0]))


MISTAKES: dict[str, tuple[type[Exception], Callable[[], Any]]] = {
    "real matrices only": (TypeError, lambda: qrlab.qr(torch.eye(2, dtype=torch.complex64))),
    "not torch.int64": (TypeError, lambda: qrlab.qr(torch.eye(2, dtype=torch.int64))),
    "dense tensors": (TypeError, lambda: qrlab.qr(torch.eye(2).to_sparse())),
    "both be tensors": (TypeError, lambda: qrlab.lstsq(torch.eye(2), [1, 2])),
    "b is on meta": (ValueError, lambda: qrlab.lstsq(torch.eye(2), torch.eye(2, device="meta"))),
    "move it": (ValueError, lambda: qrlab.qr(torch.eye(2), device="cuda")),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes(message: str) -> None:
    exception, call = MISTAKES[message]
    with pytest.raises(exception, match=message):
        call()
