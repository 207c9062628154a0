"""Check qrlab.geqrf on the contest's twelve cases, and time it beside the same work from Go.

qrlab bench --suite ranked --no-host --json > go.json
python ranked.py go.json

The cases and the method are those of `qrlab bench`. Each call allocates its outputs, and each case is timed
twice: on fresh tensors from torch's allocator, whose addresses recur, and on inputs at addresses that no call
has had. A star marks a time that is both 5% and 25 µs longer than from Go. The exit status is 1 if a case
fails the gate, or has a star on fresh tensors.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

import qrlab

EPSILON = 2.0**-23
PASSES, WARM_UPS = 11, 6


def generate(family: str, batch: int, n: int, cond: float) -> Tensor:
    """Make square matrices of one of the families of docs/accuracy.md."""
    a, quarter = torch.randn(batch, n, n), n // 4
    if family == "mixed":
        others = ["rankdef", "nearrank", "clustered", "band", "rowscale", "nearcollinear"]
        members = others + ["dense"] * len(others)
        for i, member in enumerate(members):
            a[i :: len(members)] = generate(member, len(a[i :: len(members)]), n, cond)
        return a
    if family == "rowscale":
        return a * torch.logspace(0, -max(cond, 4), n)[:, None]
    if family == "clustered":
        scales = torch.ones(n)
        scales[n // 2 :] = 4 * EPSILON
        scales[n // 2 - 2 : n // 2 + 2] = EPSILON**0.5
        return a * scales
    if family == "rankdef":
        a[..., -quarter:] = 0
    elif family == "nearrank":
        a[..., -quarter:] = a[..., :quarter] + 1e-5 * a[..., -quarter:]
    elif family == "band":
        width = max(2, min(32, n // 32))
        a = a.triu(-width).tril(width) + torch.linspace(1, 0.5, n).diag()
    elif family == "nearcollinear":
        a = torch.randn(batch, n, 1) + 1e-4 * a
    elif family != "dense":
        raise ValueError(f"unknown family {family}")
    return a * torch.logspace(0, -cond, n)


def share_of_gate(a: Tensor, h: Tensor, tau: Tensor) -> float:
    """Give the worst of ‖R − QᵀA‖₁ / ‖A‖₁ over 20nε and ‖QᵀQ − I‖₁ over 100nε, in float64. Under 1 passes."""
    a, h, n = a.double(), h.double(), a.shape[-1]
    q = torch.linalg.householder_product(h, tau.double())
    residual = torch.linalg.matrix_norm(h.triu() - q.mT @ a, 1) / torch.linalg.matrix_norm(a, 1)
    orthogonality = torch.linalg.matrix_norm(q.mT @ q - torch.eye(n, device=a.device), 1)
    return torch.maximum(residual / 20, orthogonality / 100).max().item() / (n * EPSILON)


def time_calls(inputs_of_pass: Callable[[int], list[Tensor]]) -> tuple[float, float]:
    """Give the median µs of a call, between CUDA events and by the host's clock, from a cold L2 cache."""
    ballast = torch.empty(2 * torch.cuda.get_device_properties().L2_cache_size, dtype=torch.uint8, device="cuda")
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    on_gpu, on_host = [], []
    for index in range(WARM_UPS + PASSES):
        inputs = inputs_of_pass(index)
        torch.cuda.synchronize()
        ballast.zero_()
        start.record()
        began = time.perf_counter()
        outputs = [qrlab.geqrf(a) for a in inputs]
        on_host.append(1e6 * (time.perf_counter() - began) / len(inputs))
        end.record()
        end.synchronize()
        on_gpu.append(1000 * start.elapsed_time(end) / len(inputs))
        del inputs, outputs
    return statistics.median(on_gpu[WARM_UPS:]), statistics.median(on_host[WARM_UPS:])


def run(case: dict) -> bool:
    batch, n, count, from_go = case["batch"], case["n"], case["inputs"], 1000 * case["ms"]
    with torch.device("cuda"):
        inputs = generate(case["family"], count * batch, n, case["cond"]).unflatten(0, (count, batch))
    step = 128  # elements: torch's own alignment
    arena = inputs.new_empty(inputs.numel() + step * (WARM_UPS + PASSES))

    def moved(index: int) -> list[Tensor]:
        return list(arena[step * index :][: inputs.numel()].view_as(inputs).copy_(inputs))

    fresh, fresh_host = time_calls(lambda _: [a.clone() for a in inputs])
    unseen, unseen_host = time_calls(moved)
    share = share_of_gate(inputs[0], *qrlab.geqrf(moved(1)[0]))
    limit = max(1.05 * from_go, from_go + 25)
    name = f"{batch}×{n}×{n} {case['family']}"
    times = "".join(f"{t:9.1f}{'*' if t > limit else ' '}" for t in (from_go, fresh, unseen))
    print(f"{name:22}{share:9.4f}{times}{fresh_host:12.1f}{unseen_host:13.1f}", flush=True)
    return share < 1 and fresh <= limit


if __name__ == "__main__":
    print("case; times in µs       of gate  from Go     fresh    unseen  host: fresh host: unseen")
    results = [run(case) for case in json.loads(Path(sys.argv[1]).read_text())]
    sys.exit(0 if results and all(results) else 1)
