// Package gpu carries out a schedule on an NVIDIA GPU. Each step is lowered to
// kernel launches and cuBLAS products, which are replayed as one CUDA graph.
//
// Start with frame.go, which says where a step's data is, and lower.go, which
// picks its kernels. An [Engine] runs schedules on device memory, and a [Host]
// feeds one from host memory, in chunks.
package gpu
