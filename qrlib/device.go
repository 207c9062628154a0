package qrlib

// Device is the CPU or one GPU.
type Device struct{}
