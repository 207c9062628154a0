package snapshot

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"unsafe"
)

// isPlain reports whether a value's bytes are all there is to it.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !isPlain(t.Field(i).Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128 && t.Kind() != reflect.Uintptr
}

// parts yields the fields of a struct, or the elements of an array or slice. Even
// an unexported field can be set.
func parts(v reflect.Value) iter.Seq[reflect.Value] {
	count, part := v.Len, v.Index
	if v.Kind() == reflect.Struct {
		count, part = v.NumField, v.Field
	}
	return func(yield func(reflect.Value) bool) {
		for i := range count() {
			if p := part(i); !yield(reflect.NewAt(p.Type(), p.Addr().UnsafePointer()).Elem()) {
				return
			}
		}
	}
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func bytesOf(r region) []byte { return unsafe.Slice((*byte)(r.start), r.end()-r.begin()) }

func regionOf(v reflect.Value) region {
	return region{start: v.Addr().UnsafePointer(), element: v.Type(), count: 1}
}

// reachable lists these types and all that they are made of, in an order that
// depends only on their definitions, and gives a digest of those.
func reachable(types []reflect.Type) (all []reflect.Type, layout string) {
	digest := sha256.New()
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		fmt.Fprintln(digest, t, t.Kind(), t.Size())
		if slices.Contains(all, t) {
			return
		}
		all = append(all, t)
		if _, special := codecs[t]; special {
			return
		}
		switch t.Kind() {
		case reflect.Struct:
			for field := range t.Fields() {
				fmt.Fprintln(digest, field.Name)
				add(field.Type)
			}
		case reflect.Map:
			add(t.Key())
			add(t.Elem())
		case reflect.Array, reflect.Pointer, reflect.Slice:
			add(t.Elem())
		}
	}
	for _, t := range types {
		add(t)
	}
	return all, string(digest.Sum(nil))
}
