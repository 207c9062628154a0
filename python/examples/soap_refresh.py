"""Time the refresh of SOAP's bases, Q ← qr(S·Q), with torch's QR and with qrlab's.

python soap_refresh.py [--layers 12] [--width 768] [--device cuda]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import qrlab

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--layers", type=int, default=12)
parser.add_argument("--width", type=int, default=768)
parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
options = parser.parse_args()


def gradient_statistics(count: int, size: int) -> Tensor:
    """Make a batch of G·Gᵀ."""
    gradients = torch.randn(count, size, 2 * size, device=options.device)
    return gradients @ gradients.mT / size


# A transformer's layer has four square weights, and two with one side four times as long.
# Each side of a weight has its statistics S and its basis Q. Those of one size are stacked.
torch.manual_seed(0)
sides = [
    gradient_statistics(10 * options.layers, options.width),
    gradient_statistics(2 * options.layers, 4 * options.width),
]
bases = [qrlab.qr(s).Q for s in sides]


def refresh(qr: Callable[[Tensor], Any]) -> list[Tensor]:
    return [qr(s @ q).Q for s, q in zip(sides, bases, strict=True)]


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        if options.device == "cuda":
            torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        if options.device == "cuda":
            torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


# A column's sign hangs on that of one entry, which rounding can change where it is nearly zero. SOAP is blind to it.
pairs = list(zip(refresh(qrlab.qr), refresh(torch.linalg.qr), strict=True))
difference = max(
    (ours * (ours * theirs).sum(-2, keepdim=True).sign() - theirs).abs().max().item() for ours, theirs in pairs
)

print(" and ".join("×".join(map(str, s.shape)) for s in sides), "on", options.device)
print(f"with torch.linalg.qr  {milliseconds(lambda: refresh(torch.linalg.qr)):8.1f} ms")
print(f"with qrlab.qr         {milliseconds(lambda: refresh(qrlab.qr)):8.1f} ms")
print(f"S·Q alone             {milliseconds(lambda: [s @ q for s, q in zip(sides, bases, strict=True)]):8.1f} ms")
print(f"largest difference between the bases, up to signs: {difference:.1e}")
if not difference < 1e-4:
    raise SystemExit("the bases differ")
