package matio

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/qrlab/qrlab/qrlib"
)

// element is the type of the numbers in a file.
type element struct {
	name      string
	size      int
	bigEndian bool
}

var errComplex = errors.New("complex numbers are not supported; qrlab factors real matrices")

// decode converts raw elements to T. It may change raw. It returns the index of
// the first finite number that T cannot hold, or -1, and whether any underflowed.
func decode[T qrlib.Float](out []T, raw []byte, e element) (overflow int, underflow bool) {
	if e.bigEndian {
		reverseEach(raw, e.size)
	}
	le := binary.LittleEndian
	switch e.name {
	case "float64":
		return narrow(out, func(i int) float64 { return math.Float64frombits(le.Uint64(raw[8*i:])) })
	case "float32":
		for i := range out {
			out[i] = T(math.Float32frombits(le.Uint32(raw[4*i:])))
		}
	case "float16":
		for i := range out {
			out[i] = T(float16.Frombits(le.Uint16(raw[2*i:])).Float32())
		}
	case "bfloat16":
		for i := range out {
			out[i] = T(math.Float32frombits(uint32(le.Uint16(raw[2*i:])) << 16))
		}
	default:
		decodeIntegers(out, raw, e)
	}
	return -1, false
}

// reverseEach changes the byte order of elements of the given size.
func reverseEach(raw []byte, size int) {
	for element := range slices.Chunk(raw, size) {
		slices.Reverse(element)
	}
}

func decodeIntegers[T qrlib.Float](out []T, raw []byte, e element) {
	unused := 64 - 8*e.size
	for i := range out {
		var word [8]byte
		copy(word[:], raw[i*e.size:(i+1)*e.size])
		bits := binary.LittleEndian.Uint64(word[:])
		switch e.name[0] {
		case 'i':
			out[i] = T(int64(bits<<unused) >> unused)
		case 'u':
			out[i] = T(bits)
		default: // bool
			out[i] = T(min(bits, 1))
		}
	}
}

// narrow rounds float64 values to T, with the results of decode.
func narrow[T qrlib.Float](out []T, value func(i int) float64) (overflow int, underflow bool) {
	for i := range out {
		x := value(i)
		out[i] = T(x)
		if rounded := float64(out[i]); rounded != x {
			if math.IsInf(rounded, 0) {
				return i, underflow
			}
			underflow = underflow || rounded == 0
		}
	}
	return -1, underflow
}
