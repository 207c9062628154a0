package qrlib_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// publicFile finds a data file, which is kept beside the repository.
func publicFile(t *testing.T, name string) string {
	t.Helper()
	for _, folder := range []string{"../../shared/data", "../shared/data"} {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	t.Skipf("%s is not in the folder shared/data beside the repository", name)
	return ""
}

// readNIST reads one of NIST's linear regressions. With one predictor, Bₖ
// multiplies its k-th power.
func readNIST(t *testing.T, name string) (a, b *qrlib.Batch[float64], certified, deviations []float64) {
	t.Helper()
	text := string(must(os.ReadFile(publicFile(t, "nist/"+name+".dat")))(t))
	var terms []int
	for _, match := range regexp.MustCompile(`(?m)^\s+B(\d+)\s+(\S+)\s+(\S+)\s*$`).FindAllStringSubmatch(text, -1) {
		terms, certified = append(terms, must(strconv.Atoi(match[1]))(t)), append(certified, must(strconv.ParseFloat(match[2], 64))(t))
		deviations = append(deviations, must(strconv.ParseFloat(match[3], 64))(t))
	}
	var design, observed []float64
	const headerLines = 60
	for _, line := range strings.Split(text, "\n")[headerLines:] {
		var numbers []float64
		for _, field := range strings.Fields(line) {
			numbers = append(numbers, must(strconv.ParseFloat(field, 64))(t))
		}
		if numbers == nil {
			continue
		}
		observed = append(observed, numbers[0])
		for _, k := range terms {
			if len(numbers) == 2 || k == 0 {
				design = append(design, math.Pow(numbers[1], float64(k)))
			} else {
				design = append(design, numbers[k])
			}
		}
	}
	return matrices(len(observed), len(terms), design...), matrices(len(observed), 1, observed...), certified, deviations
}

func TestNISTRegressions(t *testing.T) {
	// One less than the correct digits of LAPACK's QR; Filip's depend on how its powers round.
	wanted := map[string]float64{"Filip": 7, "Longley": 9.9, "NoInt1": 13.7, "Norris": 12.3, "Pontius": 11.4, "Wampler1": 8.6, "Wampler3": 8.1}
	// The CPU refines with the whole residual. It keeps the digits that docs/least-squares.md gives.
	refined := map[string]float64{"Filip": 7.55, "Longley": 14.55, "NoInt1": 14.65, "Norris": 14.05, "Pontius": 13.45, "Wampler1": 15, "Wampler3": 15}
	onEachPath(t, func(t *testing.T, p place) {
		for name, want := range wanted {
			if p.device == qrlib.CPU() {
				want = refined[name]
			}
			parallel(t, name, func(t *testing.T) {
				a, b, certified, deviations := readNIST(t, name)
				s := must(qrlib.LeastSquares(t.Context(), a, b, p.with()...))(t)
				digits := 15.0
				for j, x := range s.X.Data {
					digits = min(digits, -math.Log10(math.Abs(x/certified[j]-1)))
				}
				t.Logf("%.1f correct digits, condition %.2g", digits, s.Condition[0])
				if !(digits >= want) || s.Rank[0] != a.N || s.Warnings != nil {
					t.Errorf("%.1f correct digits, want %.1f; rank %d of %d; warnings %v", digits, want, s.Rank[0], a.N, s.Warnings)
				}
				checkNISTFit(t, must(qrlib.Fit(t.Context(), qrlib.Model[float64]{A: a, B: b}, p.with()...))(t), s, deviations)
			})
		}
	})
}

func checkNISTFit(t *testing.T, r *qrlib.Regression[float64], s *qrlib.Solution[float64], deviations []float64) {
	digits := 15.0
	for j, got := range r.StandardErrors.Data {
		// Where the certified value is zero, NIST counts the digits of the absolute error.
		digits = min(digits, -math.Log10(math.Abs(got-deviations[j])/cmp.Or(deviations[j], 1)))
	}
	t.Logf("%.1f correct digits of the standard errors", digits)
	if !(digits >= 6) || !sameBits(r.X.Data, s.X.Data) {
		t.Errorf("Fit has %.1f correct digits of the standard errors, and the coefficients %v for %v", digits, r.X.Data, s.X.Data)
	}
}

func TestFilipInFloat32Warns(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a, b, _, _ := readNIST(t, "Filip")
		if s := must(qrlib.LeastSquares(t.Context(), converted[float32](a), converted[float32](b), p.with()...))(t); s.Warnings == nil {
			t.Errorf("no warning at rank %d and condition %g", s.Rank[0], s.Condition[0])
		}
	})
}

func TestIllc1033(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a := must(matio.Read[float64](publicFile(t, "mtx/illc1033.mtx")))(t)
		b := must(matio.Read[float64](publicFile(t, "mtx/illc1033_rhs1.mtx")))(t)
		s := must(qrlib.LeastSquares(t.Context(), a, b, p.with()...))(t)
		near(t, "‖x‖", []float64{math.Sqrt(times(transposed(s.X), s.X).Data[0])}, []float64{10302.315}, 1e-7)
		near(t, "the residual", s.Residual[0], []float64{0.75215787}, 1e-8)
		if s.Rank[0] != 320 || s.Warnings != nil {
			t.Errorf("rank %d, warnings %v", s.Rank[0], s.Warnings)
		}
		single := must(qrlib.LeastSquares(t.Context(), converted[float32](a), converted[float32](b), p.with()...))(t)
		t.Logf("in float32: rank %d, error %.2g, warnings %v", single.Rank[0], distance(single.X.Data, s.X.Data), single.Warnings)
		near(t, "x in float32", single.X.Data, s.X.Data, 1e-3)
	})
}

func TestRanksOfPublicMatrices(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		for name, want := range map[string]int{"Ragusa16": 18, "array_skew-symmetric": 2, "ash219": 85, "bcspwr01": 39, "lp_share1b": 117, "west0067": 67} {
			a := must(matio.Read[float64](publicFile(t, "mtx/"+name+".mtx")))(t)
			double := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
			single := must(qrlib.Factor(t.Context(), converted[float32](a), p.with(qrlib.WithPivoting())...))(t)
			if double.Rank[0] != want || single.Rank[0] != want {
				t.Errorf("%s has rank %d, and %d in float32; want %d", name, double.Rank[0], single.Rank[0], want)
			}
		}
	})
}
