// Package cuda holds qrlab's CUDA sources, which NVRTC compiles at run time.
//
// README.md is the index. Kernels are the .cu files, in a folder for each
// subject. They share the primitives under lib/, and all inline PTX is under ptx/.
package cuda

import "embed"

// Sources holds every kernel and header, by its path under this folder.
//
//go:embed */*.cu */*.cuh
var Sources embed.FS
