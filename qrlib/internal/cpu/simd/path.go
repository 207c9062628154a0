package simd

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
)

// Variable names the environment variable that picks a path in place of the
// fastest one.
const Variable = "QRLAB_SIMD"

// Path is the kernels of one instruction set.
type Path struct {
	Name    string
	float32 *Kernels[float32]
	float64 *Kernels[float64]
}

// Paths lists what this processor can run, the fastest first.
var Paths = sync.OnceValue(func() []Path {
	return append(assemblyPaths(), Path{"portable", portable[float32](), portable[float64]()})
})

// Choose finds a path by name. No name means the one that Variable names, or
// else the fastest.
func Choose(name string) (Path, error) {
	wanted := cmp.Or(name, os.Getenv(Variable))
	var names []string
	for _, p := range Paths() {
		if wanted == "" || wanted == p.Name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Path{}, fmt.Errorf("this processor has no instruction set %q; set %s to one of %s", wanted, Variable, strings.Join(names, ", "))
}

// For returns a path's kernels for one element type.
func For[T Float](p Path) *Kernels[T] {
	if k, ok := any(p.float32).(*Kernels[T]); ok {
		return k
	}
	k, _ := any(p.float64).(*Kernels[T])
	return k
}
