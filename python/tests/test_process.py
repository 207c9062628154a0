"""The Python process stays itself with Go's runtime inside it."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

import qrlab


def output_of(program: str) -> str:
    prelude = "import os, signal, sys, threading, time, numpy, qrlab\na = numpy.array([[3.0], [4.0]])\n"
    done = subprocess.run([sys.executable, "-c", prelude + program], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_package_is_installed_with_its_library() -> None:
    assert Path(qrlab.__file__).with_name("libqrlab.so").is_file()


def test_torch_is_optional() -> None:
    assert output_of("qrlab.qr(a); qrlab.lstsq(a, a); qrlab.release_memory(); print('torch' in sys.modules)") == "False"


FORK = """
if os.fork() == 0:
    try:
        print(qrlab.qr(a, "r").item())
    except RuntimeError as error:
        print(error)
    sys.exit()
assert os.wait()[1] == 0
assert qrlab.qr(a, "r").item() == -5
"""


def test_a_fork_before_the_first_call_works() -> None:
    assert output_of(FORK) == "-5.0"


def test_a_fork_after_it_raises() -> None:
    assert "spawn" in output_of("qrlab.qr(a)" + FORK)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")
def test_a_fork_with_plans_on_a_gpu_raises() -> None:
    program = "import torch; qrlab.qr(torch.ones(6, 4, device='cuda'))" + FORK.replace(
        "sys.exit()", "sys.stdout.flush(); os._exit(0)"
    )
    assert "spawn" in output_of(program)


@pytest.mark.parametrize("busy", ["qrlab.qr(large)", "time.sleep(100)"])
def test_ctrl_c_reaches_python(busy: str) -> None:
    program = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
large = numpy.random.default_rng(0).random((8, 300, 300))
qrlab.qr(large)
try:
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    while True:
        {busy}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert output_of(program) == "interrupted"


def test_a_broken_pipe_is_still_an_exception() -> None:
    program = """
qrlab.qr(a)
reader, writer = os.pipe()
os.close(reader)
try:
    os.write(writer, b"x")
except BrokenPipeError:
    print("raised")
"""
    assert output_of(program) == "raised"


def test_the_first_call_may_be_inside_torch_compile() -> None:
    program = """
import torch
print(torch.compile(lambda x: qrlab.qr(x).R, fullgraph=True, backend="eager")(torch.from_numpy(a)).item())
"""
    assert output_of(program) == "-5.0"
