// Package exercise lets a notebook's exercises check themselves.
//
// A lesson's cell holds a stub for the reader to finish, and a check:
//
//	func norm(x []float64) float64 {
//		return 0 // yours
//	}
//
//	%%
//	exercise.Check("norm", func() error {
//		return exercise.Near("the norm of (3, 4)", norm([]float64{3, 4}), 5, 1e-12)
//	})
//
// It prints one verdict, and the notebook goes on whatever that is:
//
//	✗ norm: the norm of (3, 4) is 0, but should be 5
//
// The lesson NN_title.ipynb is solved in solutions/NN_solutions.ipynb, which has
// the finished function and the same call of Check, word for word. After running
// both, `make notebooks` demands that every check failed in the lesson and passed
// in the solutions. Names must differ within a lesson.
package exercise

import (
	"errors"
	"fmt"
	"math"
	"regexp"
)

// Outcome is the mark that opens a verdict.
type Outcome string

// The outcomes of a check.
const (
	Passed    Outcome = "✓"
	Failed    Outcome = "✗"
	Unchecked Outcome = "∅"
)

// ErrCannotCheck tells [Check] that the fault is the machine's and not the
// reader's. Wrap it with the reason.
var ErrCannotCheck = errors.New("cannot be checked here")

// Verdict is what a check found.
type Verdict struct {
	Outcome Outcome
	Name    string
	Reason  string
}

func (v Verdict) String() string { return fmt.Sprintf("%s %s: %s", v.Outcome, v.Name, v.Reason) }

// Check runs a check, prints its verdict and reports whether it passed. The
// check's error should say what is wrong; a panic counts as such an error. The
// name must hold no colon.
func Check(name string, check func() error) bool {
	verdict := judge(name, check)
	fmt.Println(verdict)
	return verdict.Outcome == Passed
}

func judge(name string, check func() error) (verdict Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			verdict = Verdict{Failed, name, fmt.Sprint("it panicked: ", cause)}
		}
	}()
	switch err := check(); {
	case err == nil:
		return Verdict{Passed, name, "passed"}
	case errors.Is(err, ErrCannotCheck):
		return Verdict{Unchecked, name, err.Error()}
	default:
		return Verdict{Failed, name, err.Error()}
	}
}

var verdictLine = regexp.MustCompile(`(?m)^(✓|✗|∅) ([^:\n]+): (.*)$`)

// Verdicts finds the verdicts in what a cell printed, each with the first line of its reason.
func Verdicts(printed string) (verdicts []Verdict) {
	for _, line := range verdictLine.FindAllStringSubmatch(printed, -1) {
		verdicts = append(verdicts, Verdict{Outcome(line[1]), line[2], line[3]})
	}
	return verdicts
}

// Number is what a check can compare.
type Number interface {
	~int | ~int64 | ~float32 | ~float64
}

// Near demands |got − want| ≤ tolerance, which NaN never meets. The error begins with what.
func Near[T Number](what string, got, want T, tolerance float64) error {
	if distance := math.Abs(float64(got) - float64(want)); got == want || distance <= tolerance {
		return nil
	}
	return fmt.Errorf("%s is %v, but should be %v", what, got, want)
}

// AllNear is [Near] for every entry. The error names the first that is wrong, and counts the rest.
func AllNear[T Number](what string, got, want []T, tolerance float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("%s has %d entries, but should have %d", what, len(got), len(want))
	}
	var wrong []int
	for i := range want {
		if Near(what, got[i], want[i], tolerance) != nil {
			wrong = append(wrong, i)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	i := wrong[0]
	return fmt.Errorf("%s[%d] is %v, but should be %v (wrong entries: %d of %d)", what, i, got[i], want[i], len(wrong), len(want))
}

// AtMost demands got ≤ limit, which NaN never meets.
func AtMost[T Number](what string, got, limit T) error {
	if got <= limit {
		return nil
	}
	return fmt.Errorf("%s is %.3g, but should be at most %.3g", what, float64(got), float64(limit))
}

// First returns the first error that is not nil, so that a reader meets one fault at a time.
func First(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
