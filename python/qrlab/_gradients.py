"""The derivatives of the operators. Each is made of differentiable steps, so it has its own."""

from typing import Any

import torch
from torch import Tensor

from qrlab._operators import geqrf_operator, qr_operator, solve_operator


class Geqrf(torch.autograd.Function):
    """H and tau, which have no derivative in torch either."""

    generate_vmap_rule = True

    @staticmethod
    def forward(a: Tensor, precision: str) -> Any:
        return geqrf_operator(a, precision)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, h_bar: Tensor, tau_bar: Tensor) -> Any:
        raise NotImplementedError("qrlab.geqrf and mode 'raw' have no derivative; use qrlab.qr in mode 'reduced'")


class QR(torch.autograd.Function):
    """Q and R. The derivative needs the first min(m, n) columns to be independent."""

    generate_vmap_rule = True

    @staticmethod
    def forward(a: Tensor, full: bool, positive: bool, precision: str) -> Any:
        return qr_operator(a, full, positive, precision)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.full = inputs[1]
        ctx.save_for_backward(*output)

    @staticmethod
    def backward(ctx: Any, q_bar: Tensor, r_bar: Tensor) -> Any:
        if ctx.full:
            raise NotImplementedError("the complete Q of a tall matrix is not unique, so it has no derivative")
        q, r = ctx.saved_tensors
        k = q.shape[-1]
        if r.shape[-1] == k:
            return _tall_gradient(q, r, q_bar, r_bar), None, None, None
        # A wide A is [X Y] with X square: X = Q·U is a QR of its own, and V = QᵀY.
        u, v, u_bar, v_bar = r[..., :k], r[..., k:], r_bar[..., :k], r_bar[..., k:]
        x_bar = _tall_gradient(q, u, q_bar + q @ (v @ v_bar.mT), u_bar)
        return torch.cat([x_bar, q @ v_bar], dim=-1), None, None, None


def _tall_gradient(q: Tensor, r: Tensor, q_bar: Tensor, r_bar: Tensor) -> Tensor:
    """Ā = (Q̄ + Q·S)·R⁻ᵀ, where S is symmetric and has the lower triangle of R·R̄ᵀ − Q̄ᵀ·Q."""
    product = r @ r_bar.mT - q_bar.mT @ q
    symmetric = product.tril() + product.tril(-1).mT
    gradient: Tensor = torch.linalg.solve_triangular(r.mT, q_bar + q @ symmetric, upper=False, left=False)
    return gradient


class Solve(torch.autograd.Function):
    """X = A⁺·B, and the rank. The derivative is that among matrices of the same rank."""

    generate_vmap_rule = True

    @staticmethod
    def forward(a: Tensor, b: Tensor, rcond: float | None, precision: str) -> Any:
        return solve_operator(a, b, rcond, precision)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        a, b, ctx.rcond, ctx.precision = inputs
        ctx.save_for_backward(a, b, output[0])

    @staticmethod
    def backward(ctx: Any, x_bar: Tensor, rank_bar: Tensor) -> Any:
        """B̄ = A⁺ᵀ·X̄, and Ā = −B̄·Xᵀ + (B − A·X)·(A⁺·B̄)ᵀ + A⁺ᵀ·X·(X̄ − Aᵀ·B̄)ᵀ."""
        a, b, x = ctx.saved_tensors

        def pseudoinverse_times(matrix: Tensor, columns: Tensor) -> Any:
            return Solve.apply(matrix, columns, ctx.rcond, ctx.precision)[0]

        if not ctx.needs_input_grad[0]:
            return None, pseudoinverse_times(a.mT, x_bar), None, None
        both, rhs = pseudoinverse_times(a.mT, torch.cat([x_bar, x], dim=-1)), x.shape[-1]
        b_bar, dual = both[..., :rhs], both[..., rhs:]
        a_bar = (b - a @ x) @ pseudoinverse_times(a, b_bar).mT + dual @ (x_bar - a.mT @ b_bar).mT - b_bar @ x.mT
        return a_bar, b_bar, None, None
