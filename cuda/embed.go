// Package cuda holds qrlab's CUDA sources, which NVRTC compiles at run time.
//
// Kernels are the .cu files. They share the primitives under lib/, and all
// inline PTX is under ptx/.
package cuda

import "embed"

// Sources holds every kernel and header, by its path under this folder.
//
//go:embed *
var Sources embed.FS
