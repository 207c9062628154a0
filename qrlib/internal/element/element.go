// Package element describes the types that a matrix's entries can have.
package element

import "unsafe"

// Float is an element type, at compile time.
type Float interface{ float32 | float64 }

// Type is an element type, at run time.
type Type int

// The element types.
const (
	Float32 Type = iota
	Float64
)

var properties = [...]struct {
	name, cuda string
	size       int
	epsilon    float64
}{
	Float32: {"float32", "float", 4, 0x1p-23},
	Float64: {"float64", "double", 8, 0x1p-52},
}

// Of is the Type of T.
func Of[T Float]() Type {
	if unsafe.Sizeof(T(0)) == 8 {
		return Float64
	}
	return Float32
}

// String is the type's name in Go.
func (t Type) String() string { return properties[t].name }

// Define is the define that compiles a kernel for the type.
func (t Type) Define() string { return "REAL=" + properties[t].cuda }

// Size is the size of one entry in bytes.
func (t Type) Size() int { return properties[t].size }

// Epsilon is the distance from 1 to the next number.
func (t Type) Epsilon() float64 { return properties[t].epsilon }
