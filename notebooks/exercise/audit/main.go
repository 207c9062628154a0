// Command audit reads notebooks that have been run, and demands that every
// exercise's check failed on its stub and passed on its solution.
//
//	audit FOLDER LESSON.ipynb...
//
// The folder holds the lessons and their solutions as `qrlab notebook run` saved them.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/internal/notebook"
	"github.com/qrlab/qrlab/notebooks/exercise"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: audit FOLDER LESSON.ipynb...")
	}
	var faults []error
	for _, path := range os.Args[2:] {
		name := filepath.Base(path)
		if err := auditFiles(os.Args[1], name); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", name, err))
		}
	}
	if err := errors.Join(faults...); err != nil {
		log.Fatal(err)
	}
}

func auditFiles(folder, name string) error {
	lesson, err := notebook.Read(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	number, _, _ := strings.Cut(name, "_")
	solutions, err := notebook.Read(filepath.Join(folder, number+"_solutions.ipynb"))
	if err != nil {
		return err
	}
	fmt.Println(name)
	// A reader's machine may lack the simulator; CI's may not.
	return audit(os.Stdout, checksOf(lesson), checksOf(solutions), os.Getenv("QRLAB_REQUIRE_CHECKS") != "")
}

// check is a verdict, with the source of the cell that gave it.
type check struct {
	exercise.Verdict
	source string
}

func checksOf(n *notebook.Notebook) (checks []check) {
	for _, cell := range n.Cells {
		var printed strings.Builder
		for _, output := range cell.Outputs {
			if output.Stream == "stdout" {
				printed.WriteString(string(output.Text))
			}
		}
		for _, verdict := range exercise.Verdicts(printed.String()) {
			checks = append(checks, check{verdict, string(cell.Source)})
		}
	}
	return checks
}

// checkCall matches a call of exercise.Check whose function closes at the start of a line.
var checkCall = regexp.MustCompile(`(?ms)exercise\.Check\(.*?^}\)`)

func audit(report io.Writer, stubs, solutions []check, requireAll bool) error {
	if len(stubs) == 0 {
		return errors.New("no exercise checks itself")
	}
	var faults []error
	for _, stub := range stubs {
		at := slices.IndexFunc(solutions, func(c check) bool { return c.Name == stub.Name })
		if at < 0 {
			faults = append(faults, fmt.Errorf("%q has no solution of its own", stub.Name))
			continue
		}
		solution := solutions[at]
		solutions = slices.Delete(solutions, at, at+1)
		fmt.Fprintf(report, "  stub %s  solution %s  %s: %.110s\n", stub.Outcome, solution.Outcome, stub.Name, stub.Reason)
		faults = append(faults, compare(stub, solution, requireAll))
	}
	for _, solution := range solutions {
		faults = append(faults, fmt.Errorf("%q is solved, but the lesson does not set it", solution.Name))
	}
	return errors.Join(faults...)
}

func compare(stub, solution check, requireAll bool) error {
	switch {
	case stub.Outcome == exercise.Unchecked && solution.Outcome == exercise.Unchecked && !requireAll:
		return nil
	case stub.Outcome != exercise.Failed:
		return fmt.Errorf("the stub must fail its check, but: %s", stub.Verdict)
	case solution.Outcome != exercise.Passed:
		return fmt.Errorf("the solution must pass its check, but: %s", solution.Verdict)
	case !strings.Contains(solution.source, checkCall.FindString(stub.source)):
		return fmt.Errorf("%q is checked by other code in the solutions", stub.Name)
	}
	return nil
}
