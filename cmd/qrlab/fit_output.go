package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/lm"
	"github.com/qrlab/qrlab/qrlib"
)

// printFit follows the layout of R's summary of an lm.
func printFit(cmd *cobra.Command, p lm.Problem, s *lm.Summary) error {
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(out, "%s\n\n", formula(p))
	if p.Weights.Values != nil {
		fmt.Fprint(out, "Weighted ")
	}
	fmt.Fprintln(out, "Residuals:\nMin\t1Q\tMedian\t3Q\tMax\t")
	for _, quartile := range quartiles(s.Residuals) {
		fmt.Fprintf(out, "%.4g\t", quartile)
	}
	fmt.Fprint(out, "\n\n")
	printTerms(out, s.Terms, p.Ridge == 0)

	fmt.Fprintf(out, "\nResidual standard error: %s on %s degrees of freedom\n", statistic(s.Sigma, 4), strconv.FormatFloat(math.Round(100*s.DegreesOfFreedom)/100, 'f', -1, 64))
	fmt.Fprintf(out, "Multiple R-squared: %s, Adjusted R-squared: %s\n", statistic(s.RSquared, 4), statistic(s.AdjustedRSquared, 4))
	if !math.IsNaN(s.F) {
		fmt.Fprintf(out, "F-statistic: %.4g on %d and %.0f DF, p-value: %s\n", s.F, s.Explaining, s.DegreesOfFreedom, pValue(s.FP))
	}
	fmt.Fprintf(out, "Rank: %d of %d, condition number: %.3g, residual norm: %.7g\n", s.Rank, len(s.Terms), s.Condition, s.Residual)
	return out.Flush()
}

func formula(p lm.Problem) string {
	terms := namesOf(p.Predictors, func(c lm.Column) string { return c.Name })
	if !p.Intercept {
		terms = append([]string{"0"}, terms...)
	} else if len(terms) == 0 {
		terms = []string{"1"}
	}
	text := p.Response.Name + " ~ " + strings.Join(terms, " + ")
	if p.Weights.Values != nil {
		text += ", weights " + p.Weights.Name
	}
	if p.Ridge > 0 {
		text += fmt.Sprintf(", ridge %g", p.Ridge)
	}
	return text
}

// quartiles interpolates between the sorted values, as R does by default.
func quartiles(values []float64) (five [5]float64) {
	sorted := slices.Sorted(slices.Values(values))
	for k := range five {
		place, fraction := math.Modf(float64(k*(len(sorted)-1)) / 4)
		below, above := sorted[int(place)], sorted[min(int(place)+1, len(sorted)-1)]
		five[k] = below + fraction*(above-below)
	}
	return five
}

func printTerms(out io.Writer, terms []lm.Term, tested bool) {
	var dependent, width int
	for _, term := range terms {
		if width = max(width, len([]rune(term.Name))); term.Dependent {
			dependent++
		}
	}
	fmt.Fprint(out, "Coefficients:")
	if dependent > 0 {
		fmt.Fprintf(out, " (%d not defined because of singularities)", dependent)
	}
	fmt.Fprint(out, "\n\tEstimate\tStd. Error\t")
	if tested {
		fmt.Fprint(out, "t value\tPr(>|t|)\t")
	}
	for _, term := range terms {
		fmt.Fprintf(out, "\n%-*s\t%s\t%s\t", width, term.Name, statistic(term.Estimate, 7), statistic(term.StandardError, 7))
		if tested {
			fmt.Fprintf(out, "%s\t%s\t%s", statistic(term.T, 4), pValue(term.P), stars(term.P))
		}
	}
	fmt.Fprintln(out)
	if slices.ContainsFunc(terms, func(term lm.Term) bool { return stars(term.P) != "" }) {
		fmt.Fprintln(out, "---\nSignif. codes: 0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1")
	}
}

func statistic(x float64, digits int) string {
	if math.IsNaN(x) {
		return "NA"
	}
	return strconv.FormatFloat(x+0, 'g', digits, 64) // adding zero turns −0 into 0
}

func pValue(p float64) string {
	if p < 2e-16 {
		return "<2e-16"
	}
	return statistic(p, 3)
}

func stars(p float64) string {
	switch {
	case p < 0.001:
		return " ***"
	case p < 0.01:
		return " **"
	case p < 0.05:
		return " *"
	case p < 0.1:
		return " ."
	}
	return ""
}

// fitSummary is the output of --json.
type fitSummary struct {
	Device           string         `json:"device"`
	Dtype            string         `json:"dtype"`
	Response         string         `json:"response"`
	Observations     int            `json:"observations"`
	Coefficients     []fitTerm      `json:"coefficients"`
	Covariance       []any          `json:"covariance"`
	Rank             int            `json:"rank"`
	Condition        jsonNumber     `json:"condition"`
	Residual         jsonNumber     `json:"residual"`
	Sigma            jsonNumber     `json:"sigma"`
	DegreesOfFreedom jsonNumber     `json:"degrees_of_freedom"`
	RSquared         jsonNumber     `json:"r_squared"`
	AdjustedRSquared jsonNumber     `json:"adjusted_r_squared"`
	F                jsonNumber     `json:"f"`
	FP               jsonNumber     `json:"f_p"`
	Warnings         []solveWarning `json:"warnings"`
}

type fitTerm struct {
	Name          string     `json:"name"`
	Dependent     bool       `json:"dependent"`
	Estimate      jsonNumber `json:"estimate"`
	StandardError jsonNumber `json:"standard_error"`
	T             jsonNumber `json:"t"`
	P             jsonNumber `json:"p"`
}

func newFitSummary(device *qrlib.Device, dtype string, p lm.Problem, s *lm.Summary) fitSummary {
	summary := fitSummary{
		Device: device.String(), Dtype: dtype, Response: p.Response.Name, Observations: len(s.Residuals),
		Coefficients: []fitTerm{}, Covariance: []any{}, Warnings: []solveWarning{},
		Rank: s.Rank, Condition: jsonNumber(s.Condition), Residual: jsonNumber(s.Residual),
		Sigma: jsonNumber(s.Sigma), DegreesOfFreedom: jsonNumber(s.DegreesOfFreedom),
		RSquared: jsonNumber(s.RSquared), AdjustedRSquared: jsonNumber(s.AdjustedRSquared), F: jsonNumber(s.F), FP: jsonNumber(s.FP),
	}
	for j, t := range s.Terms {
		term := fitTerm{t.Name, t.Dependent, jsonNumber(t.Estimate), jsonNumber(t.StandardError), jsonNumber(t.T), jsonNumber(t.P)}
		summary.Coefficients = append(summary.Coefficients, term)
		summary.Covariance = append(summary.Covariance, nested(s.Covariance[j], []int{len(s.Terms)}))
	}
	for _, warning := range s.Warnings {
		summary.Warnings = append(summary.Warnings, solveWarning(warning))
	}
	return summary
}
