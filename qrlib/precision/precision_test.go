package precision_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/qrlab/qrlab/qrlib/precision"
)

// The formats with float32's exponent round by integer arithmetic on its bits.
func TestRoundMatchesIntegerRounding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200000 {
		bits := random.Uint32() &^ []uint32{0, 0xfff, 0x7fff, 0x7f800fff}[i%4] // any, ties, ties, subnormal ties
		x := math.Float32frombits(bits)
		if math.IsNaN(float64(x)) {
			continue
		}
		for format, want := range map[precision.Format]uint32{
			precision.Float32:  bits,
			precision.TF32:     (bits + 0x1000) &^ 0x1fff,
			precision.BFloat16: (bits + 0x7fff + bits>>16&1) &^ 0xffff,
		} {
			if got := math.Float32bits(format.Round(x)); got != want {
				t.Fatalf("%s of %#08x is %#08x, want %#08x", format, bits, got, want)
			}
		}
	}
}

// Every float16 is kept, and every midpoint goes to the even neighbour.
func TestFloat16Exhaustively(t *testing.T) {
	const infinity = 0x7c00
	value := func(code int) float32 {
		if code < 1024 {
			return float32(math.Ldexp(float64(code), -24))
		}
		return float32(math.Ldexp(float64(1024+code%1024), code/1024-25))
	}
	for code := range infinity {
		below, above := value(code), value(code+1)
		middle := (below + above) / 2
		if code+1 == infinity {
			above = float32(math.Inf(1))
		}
		for _, c := range [][2]float32{
			{below, below}, {math.Nextafter32(middle, 0), below}, {math.Nextafter32(middle, above), above},
			{middle, []float32{below, above}[code%2]},
		} {
			if got, negative := precision.Float16.Round(c[0]), precision.Float16.Round(-c[0]); got != c[1] || negative != -c[1] {
				t.Fatalf("±%g rounds to %g and %g, want ±%g", c[0], got, negative, c[1])
			}
		}
		if got, want := precision.Float16.Bits(-below), fmt.Sprintf("1 %05b %010b", code/1024, code%1024); got != want {
			t.Fatalf("bits of %g are %s, want %s", -below, got, want)
		}
	}
}

func TestNotFinite(t *testing.T) {
	for x, want := range map[float64]string{math.Inf(-1): "1 11111 0000000000", math.NaN(): "0 11111 1111111111"} {
		if got := precision.Float16.Bits(float32(x)); got != want {
			t.Errorf("bits of %g are %s, want %s", x, got, want)
		}
	}
}

func TestSplitsRecoverTheBits(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 20000 {
		x := float32(math.Ldexp(1+random.Float64(), random.IntN(14)))
		for _, f := range []precision.Format{precision.TF32, precision.Float16, precision.BFloat16} {
			high, low := f.Split(x)
			if bound := x * f.Epsilon() * f.Epsilon() / 4; math.Abs(float64(x-high-low)) > float64(bound) {
				t.Fatalf("%s splits %g into %g + %g, off by over %g", f, x, high, low, bound)
			}
		}
		x = float32(math.Ldexp(float64(x), random.IntN(220)-110))
		if high, middle, low := precision.BFloat16.Split3(x); float64(high)+float64(middle)+float64(low) != float64(x) {
			t.Fatalf("%g splits into %g + %g + %g", x, high, middle, low)
		}
	}
}
