// Package operand names the arrays that operations read and write, and says where
// they are. Package schedule lists those of each operation. Sizes, checks, copies
// and workspaces all derive from that list.
package operand

import (
	"errors"
	"slices"
	"unsafe"
)

// ErrShape marks an array whose size, strides or place will not do.
var ErrShape = errors.New("bad shape")

// Name identifies an operand.
type Name int

// The operands. H comes first, so that a step works on it unless it says otherwise.
const (
	H Name = iota // R, and the reflectors below it
	Tau
	A
	Q
	R
	B       // right-hand sides, or the other factor of a product with Q
	C       // Qᵀ·B on the way to a solution
	X       // the solution, or the product
	Status  // a schedule.Status for each matrix
	Order   // of the columns, as int32
	Rank    // as int32
	Records // a triangle.Record for each matrix
	Kept    // the order in which the search for the rank took the columns, as int32
	// ScalesOfA and ScalesOfB tell by which power of two each column was multiplied, in a form of the executor's own.
	ScalesOfA
	ScalesOfB
	// Count is the number of names.
	Count
)

var names = [Count]string{
	H: "h", Tau: "tau", A: "a", Q: "q", R: "r", B: "b", C: "c", X: "x",
	Status: "status", Order: "order", Rank: "rank", Records: "records",
	Kept: "kept", ScalesOfA: "scales of a", ScalesOfB: "scales of b",
}

// String is the name that the operand has as an argument.
func (n Name) String() string { return names[n] }

// Role says who provides an operand, and which way its data goes.
type Role int

// The roles.
const (
	Input     Role = iota // the caller's, read
	Output                // the caller's, written
	Report                // a few numbers about each matrix, kept by the engine and read into host memory
	Workspace             // the engine's own
)

// Operand describes one array of an operation: a Rows×Columns matrix for each of the batch.
type Operand struct {
	Name          Name
	Role          Role
	Rows, Columns int
	EntryBytes    int
	// Overwrites lists the inputs whose memory it may have, which it then destroys.
	Overwrites []Name
	// HeldIn lists the outputs in which a Workspace can wait until they are written.
	HeldIn []Name
}

// MatrixBytes is the size of the operand for one matrix of the batch.
func (o Operand) MatrixBytes() int { return o.Rows * o.Columns * o.EntryBytes }

// IsArgument reports whether the caller provides the operand.
func (o Operand) IsArgument() bool { return o.Role == Input || o.Role == Output }

// MayShare reports whether the operand may have the memory of an earlier one.
func (o Operand) MayShare(earlier Name) bool {
	return o.Role == Input || slices.Contains(o.Overwrites, earlier)
}

// View locates a batch of row-major matrices on a GPU. Strides count elements; zero means packed.
type View struct {
	Pointer                 uintptr
	MatrixStride, RowStride int
}

// Views are operands on a GPU, by name.
type Views [Count]View

// Arrays are packed operands in host memory, by name.
type Arrays [Count][]byte

// Memory is where the operands of one run are. The arguments are in Host for the
// CPU and in Device for a GPU. The reports that are wanted are in Host.
type Memory struct {
	Host   Arrays
	Device Views
}

// NewArray makes host memory that is aligned for any kind of entry.
func NewArray(bytes int) []byte { return Bytes(make([]uint64, (bytes+7)/8))[:bytes] }

// Bytes is the memory of a slice.
func Bytes[E any](array []E) []byte {
	var entry E
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), len(array)*int(unsafe.Sizeof(entry)))
}

// Entries undoes Bytes.
func Entries[E any](bytes []byte) []E {
	var entry E
	if len(bytes) == 0 {
		return nil
	}
	return unsafe.Slice((*E)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(entry)))
}

// Part gives the arrays of the matrices from lo up to hi, out of batch.
func (a Arrays) Part(lo, hi, batch int) Arrays {
	for name, array := range a {
		size := len(array) / batch
		a[name] = array[lo*size : hi*size]
	}
	return a
}
