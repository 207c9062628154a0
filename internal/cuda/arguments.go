package cuda

import (
	"fmt"
	"math"
	"reflect"
)

// marshal lays a kernel's argument out as C does. It takes sized numbers,
// bools, and arrays and structs of them; a field tagged `cuda:"-"` stays behind.
func marshal(argument any) ([]byte, error) {
	if argument == nil {
		return nil, fmt.Errorf("nil cannot go to a kernel: use cuda.Ptr(0)")
	}
	data, _, err := layOut(reflect.ValueOf(argument))
	return data, err
}

func layOut(v reflect.Value) (data []byte, alignment int, err error) {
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
		return nil, 0, fmt.Errorf("a Go %s cannot go to a kernel: use int32, int64, float32, float64, cuda.Ptr or a struct of them", v.Type())
	}
	for i := range v.Type().Size() {
		data = append(data, byte(bits>>(8*i)))
	}
	return data, len(data), nil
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

func layOutMembers(list []reflect.Value) (data []byte, alignment int, err error) {
	pad := func(multiple int) {
		for len(data)%multiple != 0 {
			data = append(data, 0)
		}
	}
	alignment = 1
	for _, member := range list {
		bytes, own, err := layOut(member)
		if err != nil {
			return nil, 0, err
		}
		pad(own)
		data, alignment = append(data, bytes...), max(alignment, own)
	}
	pad(alignment)
	return data, alignment, nil
}
