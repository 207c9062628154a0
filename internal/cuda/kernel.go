package cuda

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	kernels "github.com/qrlab/qrlab/cuda"
)

// Kernel names one specialisation of a CUDA kernel.
type Kernel struct {
	File    string   // under cuda/
	Entry   string   // its extern "C" name
	Defines []string // each "NAME=VALUE"
	Source  string   // compiled in place of File, which then only names it in messages
	// Capability, if set, is an older compute capability than the device's, whose instructions the kernel keeps to.
	Capability int
	// Assertions are what Go relies on in the source. The compiler checks them.
	Assertions []Assertion
	// ArchSpecific allows instructions that later GPUs lack, as the target sm_90a does.
	ArchSpecific bool
}

// String names the kernel and its specialisation.
func (k Kernel) String() string { return k.Entry + " in " + k.specialisation() }

// unit identifies what is compiled: the kernels of one unit share a binary.
type unit struct {
	specialisation string
	assertions     uint64
}

func (k Kernel) unit() unit { return unit{k.specialisation(), k.assertionHash()} }

// kernelID identifies a kernel.
type kernelID struct {
	entry string
	unit  unit
}

func (k Kernel) id() kernelID { return kernelID{k.Entry, k.unit()} }

func (k Kernel) specialisation() string {
	name := k.fileName()
	if k.Source != "" {
		sum := sha256.Sum256([]byte(k.Source))
		name += fmt.Sprintf("@%x", sum[:12])
	}
	if k.Capability != 0 {
		name += fmt.Sprintf(" compute_%d", k.Capability)
	}
	return strings.Join(append([]string{name}, k.Defines...), " ")
}

func (k Kernel) fileName() string { return cmp.Or(k.File, "source.cu") }

// sourceFile is a kernel's text or a header's.
type sourceFile struct{ name, text string }

var includeLine = regexp.MustCompile(`(?m)^\s*#\s*include\s*"([^"]+)"`)

// sources returns the kernel's text, then every header that it includes,
// directly or not. An unknown header is left for the compiler to report.
func (k Kernel) sources(tree fs.FS) ([]sourceFile, error) {
	files := []sourceFile{{k.fileName(), k.Source}}
	if k.Source == "" {
		text, err := fs.ReadFile(tree, k.File)
		if err != nil {
			return nil, fmt.Errorf("kernel %s: %w", k.Entry, err)
		}
		files[0].text = string(text)
	}
	for i := 0; i < len(files); i++ {
		for _, match := range includeLine.FindAllStringSubmatch(files[i].text, -1) {
			name := match[1]
			if slices.ContainsFunc(files[1:], func(f sourceFile) bool { return f.name == name }) {
				continue
			}
			if present := kernels.PresentPath(name); present != name {
				// Forwarding keeps #pragma once true where both paths are included.
				files = append(files, sourceFile{name, fmt.Sprintf("#include %q\n", present)})
			} else if text, err := fs.ReadFile(tree, name); err == nil {
				files = append(files, sourceFile{name, string(text)})
			}
		}
	}
	return files, nil
}

// Files lists the kernel's file and the files under cuda/ that it includes.
func (k Kernel) Files() ([]string, error) {
	files, err := k.sources(kernels.Sources)
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.name
	}
	return names, err
}

// job is everything that decides a compilation's result, but the compiler.
type job struct {
	files   []sourceFile
	options []string
}

func (k Kernel) job(tree fs.FS, capability int) (job, error) {
	files, err := k.sources(tree)
	if err != nil {
		return job{}, err
	}
	files[0].text += k.assertionSource()
	virtual := cmp.Or(k.Capability, capability)
	options := []string{fmt.Sprintf("--gpu-architecture=sm_%d", virtual), "--std=c++17", "--device-as-default-execution-space"}
	if virtual != capability {
		// NVRTC writes PTX for the older architecture, and its assembler makes the device's code from that. The driver
		// could do it too, but only at load time, and not for PTX from an NVRTC newer than itself.
		options = append(options, fmt.Sprintf("--ptxas-options=--gpu-name=sm_%d", capability))
	}
	for _, define := range k.Defines {
		options = append(options, "-D"+define)
	}
	if k.ArchSpecific {
		options[0] += "a"
	}
	return job{files, options}, nil
}

// key names the job's binary in the cache.
func (j job) key(compilerVersion string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", compilerVersion, j.options, j.files)))
}
