// Command registers compiles one kernel file with NVRTC, without a GPU, and
// prints its warnings, registers and spills.
//
//	go run ./tools/registers [-sm 90] [-a] [-o OUT.cubin] cuda/scaling/scale.cu REAL=double
//
// The file is read from disk; its headers are those built into the command.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/qrlab/qrlab/internal/cuda"
)

var specific = flag.Bool("a", false, "allow the instructions of that capability alone, as sm_90a does")

func main() {
	capability := flag.Int("sm", 90, "compute capability")
	output := flag.String("o", "", "write the cubin here, for nvdisasm")
	flag.Parse()
	if err := report(flag.Args(), *capability, *output); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func report(args []string, capability int, output string) error {
	if len(args) == 0 {
		return errors.New("usage: registers [-sm 90] [-a] [-o OUT.cubin] FILE.cu [NAME=VALUE ...]")
	}
	source, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	cubin, log, err := cuda.Report(cuda.Kernel{ArchSpecific: *specific, File: filepath.Base(args[0]), Source: string(source), Defines: args[1:]}, capability)
	if err != nil {
		return err
	}
	fmt.Println(log)
	if output == "" {
		return nil
	}
	return os.WriteFile(output, cubin, 0o644)
}
