package matio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A .npy file is the magic string, two bytes of version, the header's length,
// a Python dictionary as text, and the elements.
//
// The npyio package is not used: it lacks version 3, float16 and Python 2's
// "2L", depends on the order of the keys, and trusts the sizes in a header.
const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 20
)

var (
	npyDescr = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:u?['"]([<>|=]?)([^'"]*)['"]|\[)`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)\b`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^()]*)\)`)

	npyElements = map[string]element{
		"f2": {name: "float16", size: 2}, "f4": {name: "float32", size: 4}, "f8": {name: "float64", size: 8},
		"i1": {name: "int8", size: 1}, "i2": {name: "int16", size: 2}, "i4": {name: "int32", size: 4}, "i8": {name: "int64", size: 8},
		"u1": {name: "uint8", size: 1}, "u2": {name: "uint16", size: 2}, "u4": {name: "uint32", size: 4}, "u8": {name: "uint64", size: 8},
		"b1": {name: "bool", size: 1},
	}
)

func parseNPY(s source) (array, error) {
	header, offset, err := readNPYHeader(s)
	if err != nil {
		return array{}, err
	}
	descr, order, shape := npyDescr.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return array{}, errors.New("the .npy header is damaged: it must give descr, fortran_order and shape")
	}
	a := array{source: s, offset: offset, fortran: order[1] == "True"}
	if a.element, err = npyElement(descr[2]); err != nil {
		return array{}, err
	}
	a.element.bigEndian = descr[1] == ">"
	if tuple := strings.TrimSuffix(strings.TrimSpace(shape[1]), ","); tuple != "" {
		for word := range strings.SplitSeq(tuple, ",") {
			d, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(word), "L"))
			if err != nil {
				return array{}, fmt.Errorf("the .npy header is damaged: the dimension %s is not a number, or is too large", quote(word))
			}
			a.dims = append(a.dims, d)
		}
	}
	if err := a.checkBinary(); err != nil {
		return array{}, err
	}
	// Repeated calls of numpy.save on one file leave several arrays in it.
	if _, compressed := s.ReaderAt.(*rewinder); !compressed {
		if extra := s.size - offset - int64(product(a.dims))*int64(a.element.size); extra > 0 {
			a.note("ignored %d bytes after the end of the array", extra)
		}
	}
	return a, nil
}

// readNPYHeader returns the dictionary's text and the offset of the data.
func readNPYHeader(s source) (string, int64, error) {
	var start [12]byte
	if err := s.fill(start[:], 0); err != nil {
		return "", 0, err
	}
	if string(start[:6]) != npyMagic {
		return "", 0, errors.New("not a NumPy array")
	}
	offset, length := int64(12), int64(binary.LittleEndian.Uint32(start[8:]))
	switch major := start[6]; {
	case major == 1:
		offset, length = 10, length&0xffff
	case major != 2 && major != 3:
		return "", 0, fmt.Errorf("version %d of the .npy format is unknown", major)
	}
	if length > maxNPYHeader {
		return "", 0, fmt.Errorf("the .npy header claims %d bytes; at most %d are allowed", length, maxNPYHeader)
	}
	header := make([]byte, length)
	err := s.fill(header, offset)
	return string(header), offset + length, err
}

func npyElement(code string) (element, error) {
	if e, ok := npyElements[code]; ok {
		return e, nil
	}
	const advice = "; convert it with astype(float) and save it again"
	switch {
	case code == "":
		return element{}, errors.New("the array is structured, not a matrix of numbers")
	case code[0] == 'c':
		return element{}, errComplex
	case code[0] == 'O':
		return element{}, errors.New("the array holds pickled Python objects" + advice)
	case code == "V2":
		return element{}, errors.New("the array holds two-byte elements of no stated type (NumPy saves bfloat16 so)" + advice)
	}
	return element{}, fmt.Errorf("the dtype %s is not supported%s", quote(code), advice)
}

// npyHeader is all that comes before the data, padded to 64 bytes as NumPy does.
func npyHeader(code string, dims []int) []byte {
	dictionary := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': %s, }", code, formatDims(dims))
	dictionary += strings.Repeat(" ", 63-(10+len(dictionary))%64) + "\n"
	header := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(dictionary)))
	return append(header, dictionary...)
}
