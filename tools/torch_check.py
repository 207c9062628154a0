#!/usr/bin/env python3
"""Checks `qrlab factor` against PyTorch: householder_product must rebuild A.

    tools/torch_check.py [--qrlab bin/qrlab] [--device cuda] FILE...

Each FILE is .npy or Matrix Market (coordinate, general), and is read here
without qrlab's help. The exit status is 1 if an error is over its bound.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile

import numpy as np
import torch

EPSILON = 2.0**-23


def read_matrix(path):
    if path.endswith(".npy"):
        return np.load(path)
    with open(path) as file:
        if file.readline().split()[2::2] != ["coordinate", "general"]:
            sys.exit(f"{path}: this script reads only the coordinate, general form")
        size, *entries = (line.split() for line in file if line.strip() and line[0] != "%")
    a = np.zeros((int(size[0]), int(size[1])))
    for i, j, *value in entries:
        a[int(i) - 1, int(j) - 1] += float(value[0]) if value else 1
    return a


def check(path, options):
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "factors.npz")
        command = [options.qrlab, "factor", path, "--dtype", "float32", "--device", options.device, "--json", "-o", output]
        summary = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        with np.load(output) as factors:
            h, tau = (torch.from_numpy(factors[name]).double() for name in ("h", "tau"))

    a = torch.from_numpy(read_matrix(path).astype(np.float32)).double()
    k, size = tau.shape[-1], max(a.shape[-2:])
    q = torch.linalg.householder_product(h[..., :k], tau)
    r = torch.triu(h[..., :k, :])
    residual = (torch.linalg.matrix_norm(q @ r - a, 1) / torch.linalg.matrix_norm(a, 1)).max().item()
    orthogonality = torch.linalg.matrix_norm(q.mT @ q - torch.eye(k), 1).max().item()
    passed = residual <= 1e-5 * max(1, math.sqrt(size / 1024)) and orthogonality <= max(2 * size * EPSILON, 2e-6)
    print(
        f"{'ok  ' if passed else 'FAIL'} {os.path.basename(path)} {tuple(a.shape)} on {summary['device']}: "
        f"torch finds |QR - A| / |A| = {residual:.2g} and orthogonality {orthogonality:.2g}; "
        f"qrlab reported {summary['residual']:.2g} and {summary['orthogonality']:.2g}"
    )
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--qrlab", default="bin/qrlab")
    parser.add_argument("--device", default="auto")
    parser.add_argument("files", nargs="+")
    options = parser.parse_args()
    results = [check(path, options) for path in options.files]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
