package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// python runs a script with NumPy in dir, or skips the test if there is none.
func python(t *testing.T, dir, script string) {
	t.Helper()
	for _, program := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(program, "-c", "import numpy").Run() != nil {
			continue
		}
		cmd := exec.Command(program, "-c", "import numpy as np\n"+script)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	if os.Getenv("QRLAB_REQUIRE_NUMPY") == "1" {
		t.Fatal("QRLAB_REQUIRE_NUMPY=1, but no python3 has NumPy")
	}
	t.Skip("no python3 has NumPy")
}

func TestNumPyWritesTheInputAndReadsTheOutput(t *testing.T) {
	dir := t.TempDir()
	python(t, dir, `
a = np.random.default_rng(1).normal(size=(2, 3, 5, 4)).astype("f2").astype("f8")
np.save("plain.npy", a)
np.save("fortran.npy", np.asfortranarray(a.astype(">f4")))
with open("version3.npy", "wb") as f:
    np.lib.format.write_array(f, a.astype("f2"), version=(3, 0))
np.savez_compressed("compressed.npz", a)
np.savetxt("table.txt.gz", a[0, 0], header="the first matrix")
`)
	for _, name := range []string{"plain.npy", "fortran.npy", "version3.npy", "compressed.npz"} {
		succeed(t, "factor", filepath.Join(dir, name), "--mode", "complete", "--memory", "1K", "-o", filepath.Join(dir, name+".out.npz"))
	}
	succeed(t, "factor", filepath.Join(dir, "table.txt.gz"), "-o", filepath.Join(dir, "raw.npz"))
	succeed(t, "factor", filepath.Join(dir, "table.txt.gz"), "--pivot", "--mode", "reduced", "-o", filepath.Join(dir, "pivoted.npz"))
	python(t, dir, `
from numpy.testing import assert_allclose
a = np.load("plain.npy")
for name in "plain.npy", "fortran.npy", "version3.npy", "compressed.npz":
    out = np.load(name + ".out.npz")
    assert_allclose(out["q"] @ out["r"], a, atol=1e-5)
raw, (h, tau) = np.load("raw.npz"), np.linalg.qr(a[0, 0], mode="raw")
assert_allclose(raw["h"], h.T, atol=1e-13)
assert_allclose(raw["tau"], tau, atol=1e-13)
p = np.load("pivoted.npz")
assert p["rank"].shape == () and p["rank"] == 4
assert_allclose(p["q"] @ p["r"], a[0, 0][:, p["perm"]], atol=1e-13)
`)
}
