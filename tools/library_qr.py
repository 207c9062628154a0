#!/usr/bin/env python3
"""Times QR in torch and JAX on the shapes of qrlab's suites ranked and shapes.

The data is Gaussian float32, on the GPU. A time is the least of a few calls, by the clock, with the L2 cache left warm.
torch runs once as usual, and once with the batch dealt to eight threads, each with its own stream.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import torch

Shape = tuple[int, int, int]
TorchQR = Callable[[torch.Tensor], object]

RANKED: list[Shape] = [
    (20, 32, 32),
    (40, 176, 176),
    (40, 352, 352),
    (640, 512, 512),
    (60, 1024, 1024),
    (8, 2048, 2048),
    (2, 4096, 4096),
]
SHAPES: list[Shape] = [
    (100000, 8, 8),
    (20000, 32, 32),
    (4000, 64, 64),
    (1000, 128, 128),
    (256, 256, 256),
    (100, 300, 300),
    (24, 768, 768),
    (1, 1024, 1024),
    (1, 4096, 4096),
    (1, 8192, 8192),
    (1000, 512, 32),
    (64, 4096, 128),
    (1, 1000000, 64),
    (64, 128, 1024),
]
STREAMS = 8
MOST_CALLS, FEWEST_CALLS, BUDGET_SECONDS = 6, 2, 0.5


def milliseconds(call: Callable[[], object]) -> float:
    """The least time of a call. The first one also warms up."""
    seconds: list[float] = []
    while len(seconds) < FEWEST_CALLS or (len(seconds) < MOST_CALLS and sum(seconds[1:]) < BUDGET_SECONDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        jax.block_until_ready(call())
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return 1000 * min(seconds)


class Streams:
    """Runs a function on the parts of a batch side by side."""

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(STREAMS)
        self.streams = [torch.cuda.Stream() for _ in range(STREAMS)]

    def run(self, qr: TorchQR, a: torch.Tensor) -> list[object]:
        def run_part(stream: torch.cuda.Stream, part: torch.Tensor) -> object:
            with torch.cuda.stream(stream):
                return qr(part)

        return list(self.threads.map(run_part, self.streams, a.chunk(STREAMS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--op", choices=["factor", "qr"], default="qr", help="H and tau, or Q and R (the default)")
    forms_q = parser.parse_args().op == "qr"
    torch_qr: TorchQR = torch.linalg.qr if forms_q else torch.geqrf
    jax_qr = jax.jit(partial(jax.numpy.linalg.qr, mode="reduced" if forms_q else "raw"))
    streams = Streams()

    torch.manual_seed(0)
    print(f"torch {torch.__version__} and JAX {jax.__version__} on {torch.cuda.get_device_name()}, in ms")
    print(f"{'shape':<16}{'torch':>12}{'on streams':>12}{'JAX':>12}")
    for shape in RANKED + SHAPES:
        a = torch.randn(shape, device="cuda")
        calls: list[Callable[[], object]] = [
            partial(torch_qr, a),
            partial(streams.run, torch_qr, a),
            partial(jax_qr, jax.numpy.from_dlpack(a)),
        ]
        times = "".join(f"{milliseconds(call):12.3f}" for call in calls)
        print(f"{'x'.join(map(str, shape)):<16}{times}", flush=True)


if __name__ == "__main__":
    main()
