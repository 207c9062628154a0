package cuda

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	kernels "github.com/qrlab/qrlab/cuda"
)

// ErrCompile marks a kernel that does not compile. The error holds the log.
var ErrCompile = errors.New("kernel does not compile")

// Report compiles a kernel afresh. It returns the cubin, and a log with the
// warnings and each function's registers and spills.
func Report(k Kernel, capability int) (cubin []byte, log string, err error) {
	c, err := compilerFor(capability)
	if err != nil {
		return nil, "", err
	}
	j, err := k.job(kernels.Sources, capability)
	if err != nil {
		return nil, "", err
	}
	j.options = append(j.options, "--ptxas-options=-v")
	return c.compile(j)
}

func (c compiler) compile(j job) (cubin []byte, log string, err error) {
	var names, texts, options []*byte
	for _, file := range j.files {
		names, texts = append(names, cString(file.name)), append(texts, cString(file.text))
	}
	for _, option := range j.options {
		options = append(options, cString(option))
	}
	names, texts = append(names, nil), append(texts, nil) // so that the headers have an address even if there are none
	var program uintptr
	err = c.Call("nvrtcCreateProgram", uintptr(unsafe.Pointer(&program)), uintptr(unsafe.Pointer(texts[0])), uintptr(unsafe.Pointer(names[0])),
		uintptr(len(j.files)-1), uintptr(unsafe.Pointer(&texts[1])), uintptr(unsafe.Pointer(&names[1])))
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, c.Call("nvrtcDestroyProgram", uintptr(unsafe.Pointer(&program)))) }()

	failure := keepingSignals(func() error {
		return c.Call("nvrtcCompileProgram", program, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0])))
	})
	text, err := c.read("nvrtcGetProgramLog", program)
	if err != nil {
		return nil, "", err
	}
	log = strings.Trim(string(text), "\x00\n ")
	if failure != nil {
		return nil, log, fmt.Errorf("%w: %s (NVRTC %s, %s): %w\n%s", ErrCompile, j.files[0].name, c.version, strings.Join(j.options, " "), failure, log)
	}
	cubin, err = c.read("nvrtcGetCUBIN", program)
	return cubin, log, err
}

// read fetches one of a program's products, whose size has a getter of its own.
func (c compiler) read(getter string, program uintptr) ([]byte, error) {
	var size int
	if err := c.Call(getter+"Size", program, uintptr(unsafe.Pointer(&size))); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	return data, c.Call(getter, program, uintptr(unsafe.Pointer(&data[0])))
}
