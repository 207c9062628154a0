"""The examples, as far as they go without a GPU."""

import runpy
import sys
from pathlib import Path

import pytest

import qrlab

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_soap_refresh(monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    monkeypatch.setattr(sys, "argv", ["soap_refresh.py", "--layers=1", "--width=16", "--device=cpu"])
    runpy.run_path(str(EXAMPLES / "soap_refresh.py"))
    assert "with qrlab.qr" in capsys.readouterr().out


@pytest.mark.parametrize("family", ["dense", "mixed", "rankdef", "nearrank", "clustered"])
def test_the_gate_passes_our_factors_and_no_spoilt_ones(family: str) -> None:
    ranked = runpy.run_path(str(EXAMPLES / "ranked.py"))
    a = ranked["generate"](family, 12, 32, 2)
    h, tau = qrlab.geqrf(a)
    assert ranked["share_of_gate"](a, h, tau) < 1
    tau[-1, 0] *= 1.001
    assert ranked["share_of_gate"](a, h, tau) > 1
