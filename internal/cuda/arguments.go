package cuda

import (
	"fmt"
	"math"
	"reflect"
)

// laidOut is a value in C's layout.
type laidOut struct {
	data      []byte
	alignment int
	pointers  []int // the offset of each Ptr in data
}

// marshal lays a kernel's argument out as C does. It takes sized numbers,
// bools, and arrays and structs of them; a field tagged `cuda:"-"` stays behind.
func marshal(argument any) (laidOut, error) {
	if argument == nil {
		return laidOut{}, fmt.Errorf("nil cannot go to a kernel: use cuda.Ptr(0)")
	}
	return layOut(reflect.ValueOf(argument))
}

func layOut(v reflect.Value) (laidOut, error) {
	var bits uint64
	switch v.Kind() {
	case reflect.Bool:
		if v.Bool() {
			bits = 1
		}
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		bits = uint64(v.Int())
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		bits = v.Uint()
	case reflect.Float32:
		bits = uint64(math.Float32bits(float32(v.Float())))
	case reflect.Float64:
		bits = math.Float64bits(v.Float())
	case reflect.Struct, reflect.Array:
		return layOutMembers(members(v))
	default:
		return laidOut{}, fmt.Errorf("a Go %s cannot go to a kernel: use int32, int64, float32, float64, cuda.Ptr or a struct of them", v.Type())
	}
	number := laidOut{alignment: int(v.Type().Size())}
	for i := range v.Type().Size() {
		number.data = append(number.data, byte(bits>>(8*i)))
	}
	if v.Type() == reflect.TypeFor[Ptr]() {
		number.pointers = []int{0}
	}
	return number, nil
}

func members(v reflect.Value) (list []reflect.Value) {
	if v.Kind() == reflect.Array {
		for i := range v.Len() {
			list = append(list, v.Index(i))
		}
		return list
	}
	for i := range v.NumField() {
		if v.Type().Field(i).Tag.Get("cuda") != "-" {
			list = append(list, v.Field(i))
		}
	}
	return list
}

func layOutMembers(list []reflect.Value) (laidOut, error) {
	whole := laidOut{alignment: 1}
	pad := func(multiple int) {
		for len(whole.data)%multiple != 0 {
			whole.data = append(whole.data, 0)
		}
	}
	for _, member := range list {
		part, err := layOut(member)
		if err != nil {
			return laidOut{}, err
		}
		pad(part.alignment)
		for _, offset := range part.pointers {
			whole.pointers = append(whole.pointers, len(whole.data)+offset)
		}
		whole.data, whole.alignment = append(whole.data, part.data...), max(whole.alignment, part.alignment)
	}
	pad(whole.alignment)
	return whole, nil
}
