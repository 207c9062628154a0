"""The GPU's path on the CUDA simulator, whose kernels can read the memory of a CPU tensor."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
import torch
from test_torch import LAYOUTS
from torch.testing import assert_close

import qrlab
from qrlab import _cuda, _library

pytestmark = pytest.mark.skipif("CUDASIM_HOME" not in os.environ, reason="it needs tools/cudasim/run")


@pytest.fixture(autouse=True)
def _cpu_tensors_pass_for_the_gpus(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    def plan(shape: tuple[int, int, int], flags: int, device: str, *rest: Any) -> _library.Plan:
        return _library.Plan(shape, flags, "cuda:0", *rest)

    monkeypatch.setattr(_cuda, "Plan", plan)
    monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda device: 0, raising=False)
    yield
    _library.cached_plans.clear()


@pytest.mark.parametrize("layout", ["framed", "every other matrix", "side by side", "transposed", "expanded"])
def test_layouts(layout: str) -> None:
    a = LAYOUTS[layout](torch.randn(6, 6, 6, dtype=torch.float64))
    assert_close(_cuda.geqrf(a, "auto"), tuple(torch.geqrf(a)))
    copied = _cuda._locate(a)[0].data_ptr() != a.data_ptr()
    assert copied == (layout in ("transposed", "expanded"))


@pytest.mark.parametrize("shape", [(2, 6, 4), (0, 6, 4), (2, 6, 0)], ids=str)
def test_complete_q(shape: tuple[int, ...]) -> None:
    a = torch.randn(shape, dtype=torch.float64)
    assert_close(_cuda.qr(a, True, False, "auto"), tuple(torch.linalg.qr(a, "complete")))


def test_solve() -> None:
    a, b = torch.randn(2, 6, 4), torch.randn(2, 6, 2)
    assert_close(_cuda.solve(a, b, None, "auto"), torch.linalg.pinv(a) @ b, rtol=1e-4, atol=1e-4)


def test_an_array_can_be_worked_on_a_gpu() -> None:
    a = np.random.default_rng(0).standard_normal((2, 6, 6))
    assert_close(tuple(qrlab.qr(a, device="cuda")), tuple(np.linalg.qr(a)))


def test_the_cache_keeps_the_recent_and_the_captured(monkeypatch: pytest.MonkeyPatch) -> None:
    def batches_after(*calls: int) -> set[int]:
        for batch in calls:
            _cuda.geqrf(torch.ones(batch, 6, 6, dtype=torch.float64), "auto")
        return {key[0][0] for key in _library.cached_plans}

    monkeypatch.setattr(_library, "MOST_PLANS", 2)
    batches_after(1)
    next(iter(_library.cached_plans.values())).captured = True
    assert batches_after(2, 3, 2, 4) == {1, 2, 4}
    monkeypatch.setattr(_library, "MOST_INPUT_BYTES", 1)
    assert batches_after(5) == {1, 5}
    qrlab.release_memory()
    assert batches_after() == {1}
