package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// Two groups of four, whose means are 4 and 8 and whose squared deviations sum to 24.
const groupsTable = `name,site,yield,control,treated,count
a,north,2,1,0,1
b,north,4,1,0,2
c,south,4,1,0,0
d,south,6,1,0,1
e,north,6,0,1,1
f,north,6,0,1,1
g,south,10,0,1,2
h,south,10,0,1,0
`

func expectNumbers(t *testing.T, what string, got []jsonNumber, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(x jsonNumber, y float64) bool { return math.Abs(float64(x)-y) <= 1e-6*math.Abs(y) }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func estimates(s fitSummary) (values []jsonNumber) {
	for _, term := range s.Coefficients {
		values = append(values, term.Estimate)
	}
	return values
}

func TestFitComparesTwoGroups(t *testing.T) {
	table := textFile(t, "groups.csv", groupsTable)
	for _, dtype := range []string{"float32", "float64"} {
		s := decodeOutput[fitSummary](t, "fit", table, "--y", "yield", "--x", "treated", "--dtype", dtype)
		// On six degrees of freedom the tail of t is 1 − s·(1 + c/2 + 3c²/8), with c = 6/(6 + t²) and s = √(1 − c).
		c, slope := 3./7, s.Coefficients[1]
		tail := 1 - math.Sqrt(1-c)*(1+c/2+3*c*c/8)
		expectNumbers(t, "the estimates", estimates(s), 4, 4)
		expectNumbers(t, "the slope's test", []jsonNumber{slope.StandardError, slope.T, slope.P}, math.Sqrt2, math.Sqrt(8), tail)
		expectNumbers(t, "the fit", []jsonNumber{s.Sigma, s.DegreesOfFreedom, s.RSquared, s.AdjustedRSquared, s.F, s.FP}, 2, 6, 4./7, 0.5, 8, tail)
		if got := fmt.Sprintf("%.4f", s.Covariance); got != "[[1.0000 -1.0000] [-1.0000 2.0000]]" {
			t.Errorf("the covariance is %s", got)
		}
	}
	s := decodeOutput[fitSummary](t, "fit", table, "--y", "3", "--x", "4-5", "--no-intercept")
	expectNumbers(t, "without an intercept", append(estimates(s), s.RSquared, s.F), 4, 8, 320./344, 40)
	s = decodeOutput[fitSummary](t, "fit", table, "--y", "yield", "--x", "treated", "--weights", "count")
	expectNumbers(t, "with weights", append(estimates(s), s.Residual, s.DegreesOfFreedom, s.RSquared), 4, 4, math.Sqrt(24), 4, 4./7)
	s = decodeOutput[fitSummary](t, "fit", table, "--y", "yield", "--x", "treated", "--ridge", "2")
	expectNumbers(t, "with a ridge", append(estimates(s), s.Residual, s.DegreesOfFreedom), 5, 2, math.Sqrt(32), 6.25)
}

func TestFitCountsTheFilesColumnsAndLeavesOutItsIndex(t *testing.T) {
	for text, c := range map[string]struct {
		formula string
		flags   []string
	}{
		",y,x\n0,1,0\n1,7,3\n2,3,1\n":                    {"y ~ x", nil},
		"\"y\" \"x\"\n\"a\" 1 0\n\"b\" 7 3\n\"c\" 3 1\n": {"y ~ x", nil},
		",1,0\n,7,3\n,3,1\n":                             {"V2 ~ V3", nil},
		"5 1 0\n9 7 3\n2 3 1\n":                          {"V2 ~ V3", []string{"--index-column", "1"}},
		"5 1 8 0\n9 7 8 3\n2 3 4 1\n":                    {"V2 ~ V4", []string{"--columns", "4,2"}},
	} {
		args := append([]string{"fit", textFile(t, "t.csv", text), "--y", "2"}, c.flags...)
		if got := succeed(t, args...).stdout; !strings.HasPrefix(got, c.formula+"\n") {
			t.Errorf("%q gives\n%s", text, got)
		}
		expectNumbers(t, text, estimates(decodeOutput[fitSummary](t, args...)), 1, 2)
	}
}

func TestFitPrintsAsRDoes(t *testing.T) {
	got := succeed(t, "fit", textFile(t, "groups.csv", groupsTable), "--y", "yield", "--columns", "yield,control,treated").stdout
	for _, line := range []string{
		"yield ~ control + treated", "Coefficients: (1 not defined because of singularities)", "Estimate Std. Error t value Pr(>|t|)",
		"(Intercept) 8 1 8 0.000203 ***", "control -4 1.414214 -2.828 0.03 *", "treated NA NA NA NA",
		"Residual standard error: 2 on 6 degrees of freedom", "F-statistic: 8 on 1 and 6 DF, p-value: 0.03", "Rank: 2 of 3,",
	} {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), line) {
			t.Errorf("%q is not in\n%s", line, got)
		}
	}
}

func TestFitLeavesOutTheLaterOfDependentColumns(t *testing.T) {
	for _, rows := range []int{30, 4} {
		var text strings.Builder
		for i := range rows {
			x, z := float64(i*i%11), float64(i*i*i%7)
			fmt.Fprintln(&text, i%5, 0, 32*x+z, 32*x, 7, z/4096, float64(i%2), x+float64(i%2), float64(i%3))
		}
		want := map[int]string{30: "[V2 V5 V6 V8]", 4: "[V2 V5 V6 V8 V9]"}[rows]
		for _, dtype := range []string{"float64", "float32"} {
			var dependent []string
			s := decodeOutput[fitSummary](t, "fit", textFile(t, "table.txt", text.String()), "--y", "1", "--dtype", dtype)
			for _, term := range s.Coefficients {
				if term.Dependent {
					dependent = append(dependent, term.Name)
				}
			}
			if fmt.Sprint(dependent) != want || s.Rank != len(s.Coefficients)-len(dependent) {
				t.Errorf("%d rows in %s: rank %d without %v, want without %s", rows, dtype, s.Rank, dependent, want)
			}
		}
	}
}

func TestRelativeRankDropsAColumnOfRoundingError(t *testing.T) {
	table := textFile(t, "t.csv", "y,one,noise\n1,1,1e-17\n2,1,-2e-17\n6,1,4e-17\n")
	fit, solve := []string{"fit", table, "--y", "y", "--x", "noise"}, []string{"solve", table, table, "--columns", "one,noise", "--b-columns", "y"}
	for name, args := range map[string][]string{`column "noise" is`: fit, "column 1 is": solve} {
		if got := succeed(t, args...).stderr; !strings.Contains(got, name) || !strings.Contains(got, "--relative-rank") {
			t.Errorf("%s warns %q", args[0], got)
		}
	}
	s := decodeOutput[fitSummary](t, append(fit, "--relative-rank")...)
	expectNumbers(t, "the mean", estimates(s)[:1], 3)
	if solved := decodeOutput[solveSummary](t, append(solve, "--relative-rank")...); !s.Coefficients[1].Dependent || solved.Rank[0] != 1 {
		t.Errorf("fit gives %+v, and solve the rank %d", s.Coefficients, solved.Rank[0])
	}
}

func TestFitOfDegenerateTables(t *testing.T) {
	for text, want := range map[string]string{
		"y,x\n1,0\n3,1\n":      "Residual standard error: NA on 0 degrees of freedom",
		"y,x\n2,0\n2,1\n2,5\n": "Multiple R-squared: NA",
		"y\n1\n3\n":            "y ~ 1",
		"y\n1\n2\n":            "Multiple R-squared: 0,",
	} {
		if got := succeed(t, "fit", textFile(t, "t.csv", text), "--y", "y").stdout; !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
	zeros := decodeOutput[fitSummary](t, "fit", textFile(t, "t.csv", "y,x\n3,0\n4,0\n"), "--y", "y", "--no-intercept")
	if zeros.Rank != 0 || zeros.Residual != 5 {
		t.Errorf("a column of zeros gives %+v", zeros)
	}
}

func TestFitRefusals(t *testing.T) {
	table := textFile(t, "t.csv", "y,x,w,gap,none\n1,0,1,1,0\n2,1,-2,nan,0\n4,2,1,1,0\n")
	refuse(t, exitFailed, `no column "z"; the columns are y, x, w`, "fit", table, "--y", "z")
	refuse(t, exitFailed, `no column "z"; the columns are y, x, w`, "fit", table, "--y", "y", "--x", "x,z")
	refuse(t, exitFailed, `the weight "w" is -2 in row 2`, "fit", table, "--y", "y", "--weights", "w")
	refuse(t, exitFailed, `"none" is zero in every row`, "fit", table, "--y", "y", "--weights", "none")
	refuse(t, exitFailed, `"gap" is NaN in row 2`, "fit", table, "--y", "y")
	refuse(t, exitFailed, "--x picks the columns", "fit", textFile(t, "groups.csv", groupsTable), "--y", "yield", "--index-column", "name")
	refuse(t, exitFailed, "range of float32", "fit", textFile(t, "t.csv", "y,x\n1e50,0\n2,1\n4,2\n"), "--y", "y", "--dtype", "float32")
	refuse(t, exitFailed, "one matrix", "fit", arrayFile(t, []int{2, 3, 2}, gaussian(12)), "--y", "1")
	refuse(t, exitUsage, "--y", "fit", table)
	refuse(t, exitUsage, "not a range", "fit", table, "--y", "1-2")
	refuse(t, exitUsage, "both --y and one of --x", "fit", table, "--y", "y", "--x", "1-2")
	refuse(t, exitFailed, "column 1 is not among those that were read", "fit", table, "--y", "1", "--index-column", "1")
	refuse(t, exitUsage, "--ridge", "fit", table, "--y", "y", "--ridge", "-1")
}

// The values are NIST's certified ones.
func TestFitLongley(t *testing.T) {
	s := decodeOutput[fitSummary](t, "fit", publicFile(t, "nist/Longley.dat"), "--y", "y")
	year := s.Coefficients[6]
	expectNumbers(t, "Longley", []jsonNumber{year.Estimate, year.StandardError, s.Sigma, s.RSquared, s.F},
		1829.15146461355, 455.478499142212, 304.854073561965, 0.995479004577296, 330.285339234588)
}
