// Command apicheck guards the compatibility promise. It compares the exported
// names of the public packages, the C header and the Python package, and the flags
// of the qrlab command, with their record in api.txt, and fails if a recorded line
// no longer holds.
//
//	go run ./tools/apicheck [-write] bin/qrlab
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

const recordPath = "api.txt"

func main() {
	log.SetFlags(0)
	log.SetPrefix("apicheck: ")
	write := flag.Bool("write", false, "replace the record with the present API")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("give the path of the qrlab command")
	}
	if err := run(flag.Arg(0), *write); err != nil {
		log.Fatal(err)
	}
}

func run(command string, write bool) error {
	names, err := exportedNames()
	if err != nil {
		return err
	}
	flags, err := commandFlags(command)
	if err != nil {
		return err
	}
	bridge, err := bridgeNames()
	if err != nil {
		return err
	}
	present := slices.Sorted(slices.Values(slices.Concat(names, flags, bridge)))
	if write {
		return os.WriteFile(recordPath, []byte(strings.Join(present, "\n")+"\n"), 0o644)
	}
	record, err := os.ReadFile(recordPath)
	if err != nil {
		return err
	}
	recorded := strings.FieldsFunc(string(record), func(r rune) bool { return r == '\n' || r == '\r' })
	if added := missing(present, recorded); len(added) > 0 {
		fmt.Printf("not yet recorded ('make api' records them):\n  %s\n", strings.Join(added, "\n  "))
	}
	if broken := missing(recorded, present); len(broken) > 0 {
		return fmt.Errorf("removed or changed:\n  %s", strings.Join(broken, "\n  "))
	}
	fmt.Printf("all %d recorded names and flags hold\n", len(recorded))
	return nil
}

// missing lists the lines that are not in others.
func missing(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
