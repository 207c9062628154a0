package qrlib_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// routeShapes have one block or a group for each panel, panels that pack V or not, and a square last panel.
var routeShapes = []qrlib.Shape{shapeOf(2, 100, 40), shapeOf(1, 300, 70), shapeOf(1, 330, 128), shapeOf(1, 128, 128)}

// factorByCholesky checks the promise, and returns the factors with the count of each route.
func factorByCholesky(t *testing.T, p place, a *qrlib.Batch[float32]) (*qrlib.Factorization[float32], qrlib.PanelRoutes) {
	t.Helper()
	variant := qrlib.WithVariant(qrlib.StreamedUpdate)
	if a.M == a.N {
		variant = qrlib.WithVariant(qrlib.CholeskyPanel)
	}
	f := must(qrlib.Factor(t.Context(), a, p.with(variant)...))(t)
	if report := must(verify.Check(t.Context(), a, f.H, f.Tau))(t); !report.Promise() {
		t.Errorf("the errors are %v", report)
	}
	profile := must(newPlan[float32](t, p, a.Shape, variant).Profile(t.Context(), upload(t, p, a)))(t)
	return f, profile.Panels
}

func TestPanelsOfAnyRankTakeTwoPasses(t *testing.T) {
	p := requireGPU(t)
	for _, shape := range routeShapes {
		for _, family := range []matgen.Family{matgen.Dense, matgen.Ones, matgen.Repeated, matgen.Hilbert, matgen.Vandermonde} {
			t.Run(fmt.Sprint(shape, " ", family), func(t *testing.T) {
				_, routes := factorByCholesky(t, p, must(matgen.Generate[float32](shape, matgen.Spec{Family: family, Scale: 1e-20}))(t))
				if routes.Reflectors > 0 || (routes.TwoPasses == 0) != (family == matgen.Dense) {
					t.Errorf("%v", routes)
				}
			})
		}
	}
}

func TestTriangularPanelsAreLeftAsTheyAre(t *testing.T) {
	p := requireGPU(t)
	for _, family := range []matgen.Family{matgen.Zero, matgen.Identity, matgen.Upper, matgen.Kahan} {
		a := must(matgen.Generate[float32](shapeOf(1, 300, 70), matgen.Spec{Family: family}))(t)
		f, routes := factorByCholesky(t, p, a)
		if routes != (qrlib.PanelRoutes{OnePass: 1}) || distance(f.H.Data, a.Data) != 0 || !sameBits(f.Tau.Data, make([]float32, a.N)) {
			t.Errorf("%s: H is not A, or tau is not zero; %v", family, routes)
		}
	}
}

// The columns before the first dependent one have the tau and the signs of plain reflectors.
func TestSparsePanelsKeepTheirSigns(t *testing.T) {
	p := requireGPU(t)
	const dependent = 30
	patterns := map[string]func(i, j int) bool{
		"diagonal blocks":    func(i, j int) bool { return i/5 == j/5 },
		"a triangular start": func(i, j int) bool { return i <= j || j >= 20 },
		"lone entries":       func(i, j int) bool { return i == j || j%2 == 0 && i >= 200 },
	}
	for name, present := range patterns {
		for _, shape := range routeShapes {
			g := gaussian[float32](t, shape, 5)
			a := rearranged(1, shape.M, shape.N, func(_, i, j int) float32 {
				if j = min(j, dependent-1); present(i, j) {
					return g.At(0, i, j)
				}
				return 0
			})
			got, routes := factorByCholesky(t, p, a)
			want := must(qrlib.Factor(t.Context(), a, qrlib.WithVariant(qrlib.Unblocked), qrlib.WithDevice(p.device)))(t)
			if routes.Reflectors > 0 {
				t.Errorf("%s, %v: %v", name, shape, routes)
			}
			for j := range dependent {
				tau, wantedTau := got.Tau.At(0, 0, j), want.Tau.At(0, 0, j)
				if (tau == 0) != (wantedTau == 0) || math.Abs(float64(tau-wantedTau)) > 1e-4 || got.H.At(0, j, j)*want.H.At(0, j, j) <= 0 {
					t.Errorf("%s, %v, column %d: tau %g and R %g, want %g and %g", name, shape, j, tau, got.H.At(0, j, j), wantedTau, want.H.At(0, j, j))
				}
			}
		}
	}
}
