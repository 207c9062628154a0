package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib/precision"
)

func TestSplitMatchesPackagePrecision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		format       Format
		want         precision.Format
		scale        float32
		lowest, most int // exponents
	}{
		{TF32, precision.TF32, 1, -149, 60},
		{BFloat16, precision.BFloat16, 1, -149, 60},
		{Float16, precision.Float16, 1, -30, 14},
		{Float16.ScaledBy(0x1p14), precision.Float16, 0x1p14, -44, 0},
	} {
		x := make([]float32, 1<<14)
		for i := range x {
			v := float32(math.Ldexp(1+random.Float64(), c.lowest+random.IntN(c.most-c.lowest+1)))
			// Clearing low bits makes ties, in the high part or the low one.
			x[i] = math.Float32frombits(math.Float32bits(v)&^(1<<random.IntN(24)-1) | uint32(i)<<31)
		}
		for _, path := range Paths() {
			k, f, n := For[float32](path), c.format, len(x)
			all := make([]float32, 3*n)
			high, low, rounded := all[:n], all[n:2*n], all[2*n:]
			k.Split(all, x, 1, n, 0, 0, n, 0, f.Floor, f.Shift, f.Sticky)
			if k.Round(rounded, x, 1, n, 0, 0, f.Floor, f.Shift, f.Sticky); !slices.Equal(rounded, high) {
				t.Errorf("%s, %s: Round differs from Split", path.Name, c.want)
			}
			for i, v := range x {
				if h, l := c.want.Split(v * c.scale); high[i]*c.scale != h || low[i]*c.scale != l {
					t.Fatalf("%s, %s: %x splits into %x and %x, want %x and %x", path.Name, c.want, v, high[i], low[i], h/c.scale, l/c.scale)
				}
			}
		}
	}
}

func TestChoose(t *testing.T) {
	t.Setenv(Variable, "")
	if path, err := Choose(""); err != nil || path.Name != Paths()[0].Name {
		t.Errorf("the default is %q, %v", path.Name, err)
	}
	t.Setenv(Variable, "portable")
	if path, err := Choose(""); err != nil || path.Name != "portable" {
		t.Errorf("%s gives %q, %v", Variable, path.Name, err)
	}
	t.Setenv(Variable, "mmx")
	if _, err := Choose(""); err == nil {
		t.Error("an unknown path is accepted")
	}
}
