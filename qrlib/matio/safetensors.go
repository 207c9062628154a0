package matio

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A safetensors file is the header's length, a JSON object that places each
// tensor, and the data. The safetensors package is not used: it needs the whole
// file in memory.
const maxSafetensorsHeader = 100_000_000 // the format's own limit

var safetensorsElements = map[string]element{
	"F64": npyElements["f8"], "F32": npyElements["f4"], "F16": npyElements["f2"], "BF16": {name: "bfloat16", size: 2},
	"I64": npyElements["i8"], "I32": npyElements["i4"], "I16": npyElements["i2"], "I8": npyElements["i1"],
	"U64": npyElements["u8"], "U32": npyElements["u4"], "U16": npyElements["u2"], "U8": npyElements["u1"],
	"BOOL": npyElements["b1"],
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func parseSafetensors(s source, member string, c config) (array, error) {
	tensors, names, dataStart, err := safetensorsHeader(s, c)
	if err != nil {
		return array{}, err
	}
	i, err := choose(names, member)
	if err != nil {
		return array{}, err
	}
	t := tensors[names[i]]
	element, known := safetensorsElements[t.Type]
	switch {
	case strings.HasPrefix(t.Type, "C"):
		return array{}, errComplex
	case !known:
		return array{}, fmt.Errorf("the dtype %s is not supported; convert the tensor to F16, BF16, F32 or F64", quote(t.Type))
	case t.Offsets[0] < 0 || t.Offsets[0] > s.size:
		return array{}, fmt.Errorf("%w: the tensor starts outside it, at byte %d", errTruncated, t.Offsets[0])
	}
	a := array{dims: t.Shape, element: element, source: s, offset: dataStart + t.Offsets[0]}
	if err := a.checkBinary(); err != nil {
		return array{}, err
	}
	if need := int64(product(a.dims)) * int64(element.size); t.Offsets[1] != t.Offsets[0]+need {
		return array{}, fmt.Errorf("the header is damaged: %s of shape %s takes %d bytes, but its offsets are %v", element.name, formatDims(a.dims), need, t.Offsets)
	}
	return a, nil
}

func safetensorsHeader(s source, c config) (tensors map[string]tensor, names []string, dataStart int64, err error) {
	var start [8]byte
	if err := s.fill(start[:], 0); err != nil {
		return nil, nil, 0, err
	}
	length := binary.LittleEndian.Uint64(start[:])
	if length > uint64(min(s.size-8, maxSafetensorsHeader, c.room())) {
		return nil, nil, 0, fmt.Errorf("%w or damaged: its header claims %d bytes", errTruncated, length)
	}
	header := make([]byte, length)
	if err := s.fill(header, 8); err != nil {
		return nil, nil, 0, err
	}
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(header, &entries); err != nil {
		return nil, nil, 0, fmt.Errorf("the header is damaged: %w", err)
	}
	delete(entries, "__metadata__")
	tensors = make(map[string]tensor, len(entries))
	for name, entry := range entries {
		var t tensor
		if err := json.Unmarshal(entry, &t); err != nil {
			return nil, nil, 0, fmt.Errorf("the header is damaged at tensor %s: %w", quote(name), err)
		}
		tensors[name] = t
	}
	names = slices.SortedFunc(maps.Keys(tensors), func(a, b string) int {
		return cmp.Or(cmp.Compare(tensors[a].Offsets[0], tensors[b].Offsets[0]), cmp.Compare(a, b))
	})
	return tensors, names, 8 + int64(length), nil
}
