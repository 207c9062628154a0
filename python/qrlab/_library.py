"""libqrlab through ctypes, as qrlab.h declares it."""

import ctypes
import functools
import sys
import weakref
from collections.abc import Hashable
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path

# qrlab_flag
FLOAT64, DEVICE_MEMORY, POSITIVE_DIAGONAL, FULL_Q, RELATIVE_RANK = 1, 2, 4, 8, 16

# qrlab_status. A bad matrix shows in its own results, so it raises nothing.
_BAD_MATRICES = 1
_EXCEPTIONS: dict[int, type[Exception]] = {2: ValueError, 3: ValueError, 5: MemoryError}


class Problem(ctypes.Structure):
    """qrlab_problem."""

    _fields_ = (
        ("batch", c_int64),
        ("m", c_int64),
        ("n", c_int64),
        ("flags", c_uint32),
        ("threads", c_int32),
        ("device", c_char_p),
        ("precision", c_char_p),
        ("variant", c_char_p),
        ("rank_tolerance", c_double),
    )


class View(ctypes.Structure):
    """qrlab_view."""

    _fields_ = (("data", c_void_p), ("matrix_stride", c_int64), ("row_stride", c_int64))


@functools.cache
def load() -> ctypes.CDLL:
    """Load the library. Until a first call does, the process is free to fork."""
    library = ctypes.CDLL(str(Path(__file__).with_name("libqrlab.so")))
    library.qrlab_plan_qr.argtypes = (POINTER(Problem), POINTER(c_uint64))
    library.qrlab_plan_least_squares.argtypes = (POINTER(Problem), c_int64, POINTER(c_uint64))
    library.qrlab_destroy.argtypes = (c_uint64,)
    for run in (library.qrlab_factor, library.qrlab_qr, library.qrlab_least_squares):
        run.argtypes = (c_uint64, View, View, View, c_void_p)
    library.qrlab_pivot.argtypes = (c_uint64, View, c_void_p, c_void_p)
    library.qrlab_report.argtypes = (c_uint64, c_void_p, c_void_p, c_void_p, c_void_p)
    library.qrlab_last_error.restype = c_char_p
    return library


def check(status: int) -> None:
    """Raise the exception that goes with a status."""
    if status > _BAD_MATRICES:
        raise _EXCEPTIONS.get(status, RuntimeError)(load().qrlab_last_error().decode(errors="replace"))


def tolerance(rcond: float | None, epsilon: float) -> float:
    """Turn NumPy's rcond into a rank_tolerance, where zero is the default."""
    if rcond is None:
        return 0.0
    return epsilon if rcond < 0 else max(rcond, sys.float_info.min)


class Plan:
    """A qrlab_plan, destroyed with its last reference. With `rhs`, it is for least squares."""

    def __init__(
        self,
        shape: tuple[int, int, int],
        flags: int,
        device: str,
        precision: str,
        rhs: int | None = None,
        rank_tolerance: float = 0.0,
    ) -> None:
        library, handle = load(), c_uint64()
        problem = Problem(*shape, flags, 0, device.encode(), str(precision).encode(), None, rank_tolerance)
        if rhs is None:
            check(library.qrlab_plan_qr(problem, handle))
        else:
            check(library.qrlab_plan_least_squares(problem, rhs, handle))
        self.handle = handle
        # At exit the process's end frees it, without waiting for the GPU.
        weakref.finalize(self, library.qrlab_destroy, handle).atexit = False  # type: ignore[misc]

        # For the cache.
        self.input_bytes = shape[0] * shape[1] * (shape[2] + (rhs or 0)) * (8 if flags & FLOAT64 else 4)
        self.last_use = 0
        self.captured = False


MOST_PLANS = 64
MOST_INPUT_BYTES = 4 << 30  # a plan's workspace grows with its input

# The plans for GPU memory. There is no lock, which a fork could leave held: each
# use is one step of a dict, and a call keeps its own plan alive.
cached_plans: dict[Hashable, Plan] = {}


def trim_cache(most_plans: int, most_bytes: int) -> None:
    """Drop the least recently used plans beyond the bounds. A captured one stays, and does not count."""
    plans = total = 0
    for key, plan in sorted(cached_plans.copy().items(), key=lambda item: -item[1].last_use):
        if plan.captured:
            continue
        plans, total = plans + 1, total + plan.input_bytes
        if plans > most_plans or (plans > 1 and total > most_bytes):
            cached_plans.pop(key, None)


def release_memory() -> None:
    """Drop every plan that may go, here and in the library."""
    trim_cache(0, 0)
    check(load().qrlab_release_memory())
