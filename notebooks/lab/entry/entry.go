// Package entry is called by the programs that "qrlab repl" makes of its entries.
// It has no other use, and changes with the prompt.
package entry

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"

	"github.com/qrlab/qrlab/internal/snapshot"
	"github.com/qrlab/qrlab/notebooks/lab"
)

// Outcome tells the prompt what became of the variables given to [Save], by index.
type Outcome struct {
	Files   map[string][]int // the variables in each
	Refused map[int]string   // why each of the others is in none
}

// Load gives variables the values that an earlier entry left in a file.
func Load(path, names string, variables ...any) {
	if err := snapshot.Load(path, variables...); err != nil {
		lab.Check(fmt.Errorf("%s cannot be brought back: %w", names, err))
	}
}

// Save keeps the variables in files beside path, and then writes the [Outcome] there.
func Save(path string, variables ...any) {
	groups, refused := snapshot.Group(variables...)
	outcome := Outcome{Files: map[string][]int{}, Refused: map[int]string{}}
	for number, group := range groups {
		var members []any
		for _, i := range group {
			members = append(members, variables[i])
		}
		file := fmt.Sprintf("%s-%d", path, number)
		if err := snapshot.Save(file, members...); err != nil {
			lab.Check(fmt.Errorf("the entry's variables cannot be kept: %w", err))
		}
		outcome.Files[file] = group
	}
	for i, reason := range refused {
		outcome.Refused[i] = reason.Error()
	}
	lab.Check(os.WriteFile(path, lab.Must(json.Marshal(outcome)), 0o600))
}

// Mention prints an error that the entry assigned to a variable, unless it is nil.
func Mention(name string, err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s is not nil: %v\n", name, err)
	}
}

// PrintResults is [Print] for a call whose last result is an error, which ends
// the entry unless it is nil.
func PrintResults(results ...any) {
	last := len(results) - 1
	err, _ := results[last].(error)
	lab.Check(err)
	Print(results[:last]...)
}

// present gives what [Print] prints in place of a value.
var present = func(value any) any { return value }

// PrintAs makes [Print] convert each value of one type.
func PrintAs[From, To any](convert func(From) To) {
	present = func(value any) any {
		if from, is := value.(From); is {
			return convert(from)
		}
		return value
	}
}

// Print prints each value, or shows it if it is a chart or a table.
func Print(values ...any) {
	for _, value := range values {
		value = present(value)
		v := reflect.ValueOf(value)
		if shown, is := value.(interface{ Show() }); is && !v.IsZero() {
			shown.Show()
			continue
		}
		switch _, isStringer := value.(fmt.Stringer); {
		case isStringer:
			fmt.Println(value)
		case v.Kind() == reflect.Func:
			fmt.Println(v.Type())
		case v.Kind() == reflect.Slice:
			printSlice(v)
		default:
			fmt.Printf("%+v\n", value)
		}
	}
}

// printSlice gives each struct a line, and leaves out the end of a long slice.
func printSlice(v reflect.Value) {
	const most = 100
	shown, element := v.Slice(0, min(v.Len(), most)), v.Type().Elem()
	if kind := element.Kind(); v.Len() > 0 && (kind == reflect.Struct || kind == reflect.Pointer) {
		for _, item := range shown.Seq2() {
			fmt.Printf("%+v\n", item)
		}
	} else {
		fmt.Printf("%+v\n", shown)
	}
	if v.Len() > most {
		fmt.Printf("… and %d more\n", v.Len()-most)
	}
}
