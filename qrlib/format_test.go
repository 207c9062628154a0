package qrlib_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

type printable interface {
	String() string
	HTML() string
}

func TestRegressionShowsItsStandardErrors(t *testing.T) {
	t.Parallel()
	r := must(qrlib.Fit(t.Context(), lineThrough(1, 3, 2, 5), qrlib.WithDevice(qrlib.CPU())))(t)
	for _, shown := range []string{r.String(), r.HTML()} {
		before, after, _ := strings.Cut(shown, "standard errors")
		if !strings.Contains(before, "1.1") || !strings.Contains(after, "0.972") || !strings.Contains(after, "0.5196") {
			t.Errorf("the line 1.1 ± 0.972, 1.1 ± 0.5196 shows as\n%s", shown)
		}
	}
}

func TestResultsOfAnySizePrintInAFewLines(t *testing.T) {
	t.Parallel()
	values := []printable{(*qrlib.Batch[float32])(nil), (*qrlib.Factorization[float32])(nil), &qrlib.Factorization[float32]{}, qrlib.Solution[float32]{}}
	values = append(values, qrlib.Regression[float32]{})
	for _, s := range []qrlib.Shape{{Batch: 0, M: 3, N: 3}, {Batch: 2, M: 0, N: 3}, {Batch: 2, M: 3, N: 0}, {Batch: 300, M: 40, N: 30}} {
		a, b := qrlib.NewBatch[float32](s.Batch, s.M, s.N), qrlib.NewBatch[float32](s.Batch, s.M, 20)
		f := must(qrlib.Factor(t.Context(), a, qrlib.WithPivoting(), qrlib.WithDevice(qrlib.CPU())))(t)
		values = append(values, a, f, &qrlib.Factorization[float32]{H: f.H, Tau: f.Tau}, must(f.Solve(t.Context(), b))(t))
	}
	for _, value := range values {
		text, page := value.String(), value.HTML()
		if lines := strings.Count(text, "\n"); text == "" || lines > 80 || strings.Count(page, "<tr>") > lines || fmt.Sprint(value) != text {
			t.Errorf("a %T prints as\n%s\nand displays as\n%s", value, text, page)
		}
	}
	if last := values[len(values)-1]; !strings.Contains(last.String(), "and 290 more warnings") || !strings.Contains(last.HTML(), "and 290 more warnings") {
		t.Errorf("the warnings that are left out go uncounted:\n%s", last)
	}
}
