package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"unsafe"
)

// region is an array in memory: a variable, the target of a pointer, or a slice
// up to its capacity.
type region struct {
	start   unsafe.Pointer
	element reflect.Type
	count   int

	owner  int  // the root from which it was reached
	isRoot bool // it is the variable itself
	isMap  bool // it stands for a map, whose memory is the runtime's business
}

func (r region) begin() uintptr { return uintptr(r.start) }
func (r region) end() uintptr   { return r.begin() + r.element.Size()*uintptr(r.count) }

// survey finds all the memory that roots reach, and refuses what cannot be copied.
type survey struct {
	owner   int
	regions []region
	seen    map[region]bool
	dynamic []reflect.Type // of the values in interfaces
}

func newSurvey() *survey { return &survey{seen: map[region]bool{}} }

func (s *survey) addRoot(root any, index int) error {
	s.owner = index
	pointer := reflect.ValueOf(root)
	s.regions = append(s.regions, region{start: pointer.UnsafePointer(), element: pointer.Type().Elem(), count: 1, owner: index, isRoot: true})
	return s.visit(pointer.Elem())
}

// isNew records a region, unless it is known.
func (s *survey) isNew(r region) bool {
	r.owner = s.owner
	if s.seen[r] || r.begin() == r.end() {
		return false
	}
	s.seen[r] = true
	s.regions = append(s.regions, r)
	return true
}

// visit follows the pointers of an addressable value.
func (s *survey) visit(v reflect.Value) error {
	t := v.Type()
	if _, special := codecs[t]; special || isPlain(t) || t.Kind() == reflect.String {
		return nil
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Array:
		for part := range parts(v) {
			if err := s.visit(part); err != nil {
				return err
			}
		}
		return nil
	}
	if v.IsZero() {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		if t.Implements(reflect.TypeFor[io.Closer]()) {
			return fmt.Errorf("a %s is open only in the process that made it", t)
		}
		return s.visitArray(v.UnsafePointer(), t.Elem(), 1)
	case reflect.Slice:
		return s.visitArray(v.UnsafePointer(), t.Elem(), v.Cap())
	case reflect.Map:
		return s.visitMap(v)
	case reflect.Interface:
		return s.visitDynamic(v.Elem())
	case reflect.Func:
		return errors.New("it holds a function")
	case reflect.Chan:
		return errors.New("it holds a channel")
	}
	return errors.New("it holds an address")
}

func (s *survey) visitArray(start unsafe.Pointer, element reflect.Type, count int) error {
	for element.Kind() == reflect.Array { // so that arrays which overlap have one element type
		element, count = element.Elem(), count*element.Len()
	}
	if !s.isNew(region{start: start, element: element, count: count}) || isPlain(element) {
		return nil
	}
	for part := range parts(reflect.SliceAt(element, start, count)) {
		if err := s.visit(part); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) visitMap(v reflect.Value) error {
	if !s.isNew(region{start: v.UnsafePointer(), element: reflect.TypeFor[byte](), count: 1, isMap: true}) {
		return nil
	}
	for key, value := range v.Seq2() {
		if err := cmp.Or(s.visit(addressable(key)), s.visit(addressable(value))); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) visitDynamic(v reflect.Value) error {
	if err := s.visit(addressable(v)); err != nil {
		return err
	}
	if !slices.Contains(s.dynamic, v.Type()) {
		if dynamicType(v.Type().String()) != v.Type() {
			return fmt.Errorf("it holds a %s inside an interface", v.Type())
		}
		s.dynamic = append(s.dynamic, v.Type())
	}
	return nil
}

// overlapping sorts regions by address, and cuts them into runs that overlap. The
// first of a run is the longest that starts there.
func overlapping(regions []region) (runs [][]region) {
	slices.SortStableFunc(regions, func(a, b region) int { return cmp.Or(cmp.Compare(a.begin(), b.begin()), cmp.Compare(b.end(), a.end())) })
	var end uintptr
	for _, r := range regions {
		if r.begin() == r.end() {
			continue
		}
		if r.begin() >= end {
			runs = append(runs, nil)
		}
		runs[len(runs)-1], end = append(runs[len(runs)-1], r), max(end, r.end())
	}
	return runs
}

// blocks joins the regions into the allocations that a reader must make, in order
// of address.
func (s *survey) blocks() ([]region, error) {
	var blocks []region
	for _, run := range overlapping(slices.DeleteFunc(s.regions, func(r region) bool { return r.isMap })) {
		block := run[0]
		for _, r := range run[1:] {
			switch {
			case r.isRoot:
				block = r
			case r.end() <= block.end():
			case r.element == block.element:
				block.count = int((r.end() - block.begin()) / block.element.Size())
			default:
				return nil, fmt.Errorf("the same memory is used as %s and as %s", block.element, r.element)
			}
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}
