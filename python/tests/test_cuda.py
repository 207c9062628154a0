"""What only a GPU shows: streams, waits, copies, graphs and memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
import torch
from torch import Tensor
from torch.testing import assert_close

import qrlab
from qrlab import _library

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")

CALLS: dict[str, Callable[[Tensor], Any]] = {
    "geqrf": qrlab.geqrf,
    "qr": qrlab.qr,
    "lstsq": lambda a: qrlab.lstsq(a[..., : a.shape[-1] // 2], a[..., -4:])[:1],
}
# One launch; a chain of them; several lanes; cuBLAS.
INPUTS = {
    "tiny": ((20, 32, 32), torch.float32),
    "medium": ((40, 352, 352), torch.float32),
    "large": ((2, 2048, 2048), torch.float32),
    "float64": ((3, 600, 400), torch.float64),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@pytest.fixture(params=INPUTS)
def a(request: pytest.FixtureRequest) -> Tensor:
    shape, dtype = INPUTS[request.param]
    return torch.randn(shape, dtype=dtype, device="cuda")


def assert_identical(got: Any, want: Any) -> None:
    assert_close(list(got), list(want), rtol=0, atol=0)


def test_factors_are_right(a: Tensor) -> None:
    q, r = (x.double() for x in qrlab.qr(a))
    assert (q @ r - a).norm() < 50 * torch.finfo(a.dtype).eps * a.norm()
    assert (q.mT @ q - torch.eye(q.shape[-1], device="cuda")).abs().max() < 100 * torch.finfo(a.dtype).eps


@every_call
def test_new_pointers_and_old_give_the_same_bits(a: Tensor, call: Callable[[Tensor], Any]) -> None:
    want, copies = call(a), [a.clone() for _ in range(3)]
    for copy in copies + 6 * copies[:1]:  # the last runs replay a graph
        assert_identical(call(copy), want)


@every_call
def test_work_joins_the_current_stream_without_a_wait(a: Tensor, call: Callable[[Tensor], Any]) -> None:
    want, late, stream = call(a), torch.randn_like(a), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        call(late)  # makes this stream's plan
        stream.synchronize()
        torch.cuda._sleep(200_000_000)  # cycles
        slept = stream.record_event()
        late.copy_(a)
        got = call(late)
        assert not slept.query(), "the call waited for the GPU"
        stream.synchronize()
        assert_identical(got, want)


def test_streams_and_threads_run_side_by_side(a: Tensor) -> None:
    inputs = [a + i for i in range(4)]
    want = [qrlab.qr(x) for x in inputs]
    torch.cuda.synchronize()

    def work(x: Tensor) -> Any:
        with torch.cuda.stream(torch.cuda.Stream()):
            return [qrlab.qr(x) for _ in range(5)][-1]

    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(work, inputs))
    torch.cuda.synchronize()
    assert_identical(got, want)


def test_strided_rows_are_not_copied() -> None:
    a = torch.randn(40, 360, 360, device="cuda")[:, 4:356, 4:356]
    torch.cuda.reset_peak_memory_stats()
    h, tau = qrlab.geqrf(a)
    assert torch.cuda.max_memory_allocated() == torch.cuda.memory_allocated()
    assert_identical((h, tau), qrlab.geqrf(a.contiguous()))


@every_call
@pytest.mark.parametrize("warm", [True, False], ids=["warm", "cold"])
def test_capture_in_a_cuda_graph(a: Tensor, call: Callable[[Tensor], Any], warm: bool) -> None:
    static, graph, stream = torch.randn_like(a), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        (call if warm else lambda x: x @ x.mT)(static)  # torch's own cuBLAS cannot start within a capture
    with torch.cuda.graph(graph, stream=stream):
        got = call(static)
    qrlab.release_memory()  # which must spare that plan
    for scale in (1, 3):
        static.copy_(scale * a)
        graph.replay()
        assert_identical(got, call(scale * a))


def test_compile_with_cuda_graphs() -> None:
    compiled = torch.compile(lambda x: qrlab.qr(x + 1).Q * 2, mode="reduce-overhead", fullgraph=True)
    for _ in range(4):  # warm-up, capture and replays
        a = torch.randn(40, 352, 352, device="cuda")
        assert_identical([compiled(a)], [qrlab.qr(a + 1).Q * 2])


def test_the_cache_is_bounded_and_can_be_released() -> None:
    def uncaptured() -> int:
        return sum(not plan.captured for plan in _library.cached_plans.values())

    a = torch.randn(100, 32, 32, device="cuda")
    for batch in range(30, 100):
        qrlab.geqrf(a[:batch])
    assert uncaptured() == _library.MOST_PLANS
    qrlab.release_memory()
    assert uncaptured() == 0
