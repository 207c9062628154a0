// Package cuda binds the CUDA driver, NVRTC and cuBLAS without cgo, and runs
// programs of kernel launches and matrix products on a [Device].
//
// A [Program] is a function that lists its work on a [Recorder]. Recording
// touches no device, so the same function tells which kernels to compile and
// how much workspace to allocate ([Inspect]), runs once ([Device.Run]), or is
// captured as a CUDA graph and replayed ([Executable]).
//
// Everything here is safe for concurrent use, from any goroutine.
package cuda
