// Package gpu carries out a schedule on an NVIDIA GPU. Each step is lowered to
// kernel launches and cuBLAS products, which are replayed as one CUDA graph.
//
// Start with frame.go, which says where a step's data is, and lower.go, which
// picks its kernels. A [Resident] runs a job on device memory, and a [Host]
// takes a batch in host memory through the GPU in chunks.
package gpu
