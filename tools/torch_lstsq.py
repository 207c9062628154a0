#!/usr/bin/env python3
"""Times torch.linalg.lstsq on the shapes of `qrlab bench --suite solves`.

The data is Gaussian and on the GPU, with one right-hand side. A time is the median of
five calls between CUDA events, each after flushing L2, as for that suite's solve-plan.
"""

import argparse
import statistics

import torch

SHAPES: list[tuple[int, int, int]] = [
    (4000, 64, 64), (64, 512, 512), (1, 1024, 1024), (1, 2048, 2048), (1, 4096, 4096), (1, 100000, 512), (1, 1024, 2048),
]
REPEATS = 5
FLUSH_BYTES = 256 << 20


def milliseconds(a: torch.Tensor, b: torch.Tensor) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.zeros(FLUSH_BYTES, dtype=torch.uint8, device=a.device)
    start.record()
    torch.linalg.lstsq(a, b)
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    dtype: torch.dtype = getattr(torch, parser.parse_args().dtype)
    torch.manual_seed(0)
    print(f"torch {torch.__version__} on {torch.cuda.get_device_name()}, {dtype}")
    for batch, m, n in SHAPES:
        a, b = (torch.randn(batch, m, columns, dtype=dtype, device="cuda") for columns in (n, 1))
        milliseconds(a, b)  # warm-up
        median = statistics.median(milliseconds(a, b) for _ in range(REPEATS))
        print(f"{f'{batch}×{m}×{n}':<14}{median:10.2f} ms")


if __name__ == "__main__":
    main()
