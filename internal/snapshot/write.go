package snapshot

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"sort"
	"unsafe"
)

// writer lays a snapshot out: the names of the types in interfaces, the digest of
// all types, the list of blocks, and the blocks' contents. A pointer is a block
// and an offset.
type writer struct {
	out     *bufio.Writer // it keeps its first error for Flush
	err     error
	blocks  []region
	dynamic []reflect.Type
	maps    map[uintptr]int // the numbers of those written
}

// What a pointer holds, if not the index of a block plus firstBlock.
const (
	nilPointer = iota
	noMemory   // it points at something of size zero
	firstBlock
)

func (w *writer) number(n int) {
	_, _ = w.out.Write(binary.AppendUvarint(w.out.AvailableBuffer(), uint64(n)))
}

func (w *writer) text(s string) {
	w.number(len(s))
	_, _ = w.out.WriteString(s)
}

func (w *writer) all(roots []reflect.Type) {
	w.number(len(w.dynamic))
	for _, t := range w.dynamic {
		w.text(t.String())
	}
	types, layout := reachable(slices.Concat(roots, w.dynamic))
	w.text(layout)
	w.number(len(w.blocks))
	for _, block := range w.blocks {
		w.number(slices.Index(types, block.element))
		w.number(block.count)
		if block.isRoot {
			w.number(1 + block.owner)
		} else {
			w.number(0)
		}
	}
	for _, block := range w.blocks {
		if isPlain(block.element) {
			_, _ = w.out.Write(bytesOf(block))
			continue
		}
		for element := range parts(reflect.SliceAt(block.element, block.start, block.count)) {
			w.value(element)
		}
	}
}

func (w *writer) value(v reflect.Value) {
	t := v.Type()
	if codec, special := codecs[t]; special {
		data, err := codec.encode(v)
		w.err = cmp.Or(w.err, err)
		w.text(string(data))
		return
	}
	if isPlain(t) {
		_, _ = w.out.Write(bytesOf(regionOf(v)))
		return
	}
	switch t.Kind() { // the survey has seen to it that any other kind is zero
	case reflect.String:
		w.text(v.String())
	case reflect.Struct, reflect.Array:
		for part := range parts(v) {
			w.value(part)
		}
	case reflect.Pointer:
		w.pointer(v.UnsafePointer(), t.Elem().Size())
	case reflect.Slice:
		w.number(v.Len())
		w.number(v.Cap())
		w.pointer(v.UnsafePointer(), t.Elem().Size()*uintptr(v.Cap()))
	case reflect.Map:
		w.mapValue(v)
	case reflect.Interface:
		if v.IsNil() {
			w.number(0)
			return
		}
		w.number(1 + slices.Index(w.dynamic, v.Elem().Type()))
		w.value(addressable(v.Elem()))
	}
}

func (w *writer) pointer(p unsafe.Pointer, size uintptr) {
	switch {
	case p == nil:
		w.number(nilPointer)
	case size == 0:
		w.number(noMemory)
	default:
		index := sort.Search(len(w.blocks), func(i int) bool { return w.blocks[i].end() > uintptr(p) })
		w.number(firstBlock + index)
		w.number(int(uintptr(p) - w.blocks[index].begin()))
	}
}

// mapValue writes a map's number, which is zero for nil, and the first time its entries.
func (w *writer) mapValue(v reflect.Value) {
	if number, written := w.maps[v.Pointer()]; written || v.IsNil() {
		w.number(number)
		return
	}
	w.maps[v.Pointer()] = len(w.maps) + 1
	w.number(len(w.maps))
	w.number(v.Len())
	for key, value := range v.Seq2() {
		w.value(addressable(key))
		w.value(addressable(value))
	}
}
