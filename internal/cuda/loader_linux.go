package cuda

import "github.com/ebitengine/purego"

func openLibrary(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

func callSymbol(address uintptr, args []uintptr) int32 {
	result, _, _ := purego.SyscallN(address, args...)
	return int32(result)
}

// callForText calls a function that returns a C string.
func callForText(address, arg uintptr) string {
	var function func(uintptr) string
	purego.RegisterFunc(&function, address)
	return function(arg)
}
