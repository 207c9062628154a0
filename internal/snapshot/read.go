package snapshot

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"reflect"
	"slices"
	"unsafe"
)

// reader mirrors writer. After an error every number reads as zero.
type reader struct {
	in      *bufio.Reader
	err     error
	blocks  []region
	dynamic []reflect.Type
	maps    []reflect.Value
}

func (r *reader) number() int {
	n, err := binary.ReadUvarint(r.in)
	if r.err = cmp.Or(r.err, err); r.err != nil {
		return 0
	}
	return int(n)
}

func (r *reader) fill(data []byte) {
	_, err := io.ReadFull(r.in, data)
	r.err = cmp.Or(r.err, err)
}

func (r *reader) text() string {
	data := make([]byte, r.number())
	r.fill(data)
	return string(data)
}

func (r *reader) all(roots []any) {
	for range r.number() {
		t := dynamicType(r.text())
		if t == nil {
			r.err = cmp.Or(r.err, ErrLayout)
			return
		}
		r.dynamic = append(r.dynamic, t)
	}
	types, layout := reachable(slices.Concat(rootTypes(roots), r.dynamic))
	if r.text() != layout {
		r.err = cmp.Or(r.err, ErrLayout)
		return
	}
	for range r.number() {
		block := region{element: types[r.number()], count: r.number()}
		if root := r.number(); root > 0 {
			block.start = reflect.ValueOf(roots[root-1]).UnsafePointer()
		} else {
			block.start = allocate(block.element, block.count)
		}
		r.blocks = append(r.blocks, block)
	}
	for _, block := range r.blocks {
		if isPlain(block.element) {
			r.fill(bytesOf(block))
			continue
		}
		for element := range parts(reflect.SliceAt(block.element, block.start, block.count)) {
			r.value(element)
		}
	}
}

func allocate(element reflect.Type, count int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(element), count, count).UnsafePointer()
}

func (r *reader) value(v reflect.Value) {
	t := v.Type()
	if codec, special := codecs[t]; special {
		if data := r.text(); r.err == nil {
			r.err = codec.decode([]byte(data), v)
		}
		return
	}
	if isPlain(t) {
		r.fill(bytesOf(regionOf(v)))
		return
	}
	switch t.Kind() {
	case reflect.String:
		v.SetString(r.text())
	case reflect.Struct, reflect.Array:
		for part := range parts(v) {
			r.value(part)
		}
	case reflect.Pointer:
		v.Set(reflect.NewAt(t.Elem(), r.pointer()).Convert(t))
	case reflect.Slice:
		length, capacity := r.number(), r.number()
		if start := r.pointer(); start != nil {
			v.Set(reflect.SliceAt(t.Elem(), start, capacity).Slice(0, length))
		}
	case reflect.Map:
		r.mapValue(v)
	case reflect.Interface:
		if number := r.number(); number > 0 {
			v.Set(r.newValue(r.dynamic[number-1]))
		}
	}
}

func (r *reader) newValue(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	r.value(v)
	return v
}

func (r *reader) pointer() unsafe.Pointer {
	switch number := r.number(); number {
	case nilPointer:
		return nil
	case noMemory:
		return unsafe.Pointer(new(byte))
	default:
		return unsafe.Add(r.blocks[number-firstBlock].start, r.number())
	}
}

func (r *reader) mapValue(v reflect.Value) {
	number, t := r.number(), v.Type()
	switch {
	case number == 0:
	case number <= len(r.maps):
		v.Set(r.maps[number-1].Convert(t))
	default:
		m := reflect.MakeMap(t)
		r.maps = append(r.maps, m)
		for range r.number() {
			m.SetMapIndex(r.newValue(t.Key()), r.newValue(t.Elem()))
		}
		v.Set(m)
	}
}
