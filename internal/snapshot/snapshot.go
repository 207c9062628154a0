// Package snapshot carries variables from one process to the next, as each cell
// of a GoNB kernel is a process of its own.
//
// It copies memory as it is laid out, unexported fields and all, so pointers and
// slices that shared memory share it again. A snapshot is read by a program that
// the same compiler built on the same machine, and is no format for storage.
//
// A root is a pointer to a variable.
package snapshot

import (
	"bufio"
	"errors"
	"os"
	"reflect"
	"slices"
)

// ErrLayout marks a snapshot whose types differ from those of the variables.
var ErrLayout = errors.New("its type was defined differently when it was kept")

// Group divides the roots into sets that share no memory, so that each can be
// saved and loaded alone. It gives their indices. A root that cannot leave the
// process is in no set, and has the reason in refused.
func Group(roots ...any) (groups [][]int, refused map[int]error) {
	refused = map[int]error{}
	var regions []region
	groupOf := map[int]int{} // each group is known by one of its roots
	for i, root := range roots {
		s := newSurvey()
		if err := s.addRoot(root, i); err != nil {
			refused[i] = err
			continue
		}
		regions, groupOf[i] = append(regions, s.regions...), i
	}
	for _, run := range overlapping(regions) {
		for _, r := range run {
			from, to := groupOf[r.owner], groupOf[run[0].owner]
			if from == to {
				continue
			}
			for i, group := range groupOf {
				if group == from {
					groupOf[i] = to
				}
			}
		}
	}
	members := make([][]int, len(roots))
	for i := range roots {
		if group, kept := groupOf[i]; kept {
			members[group] = append(members[group], i)
		}
	}
	return slices.DeleteFunc(members, func(m []int) bool { return m == nil }), refused
}

// Save writes the variables, and all that they point at, whole or not at all.
func Save(path string, roots ...any) error {
	s := newSurvey()
	for i, root := range roots {
		if err := s.addRoot(root, i); err != nil {
			return err
		}
	}
	blocks, err := s.blocks()
	if err != nil {
		return err
	}
	// It need not outlive a crash of the machine, so it is not synced to the disk.
	unfinished := path + ".part"
	file, err := os.Create(unfinished)
	if err != nil {
		return err
	}
	defer os.Remove(unfinished)
	w := writer{out: bufio.NewWriter(file), blocks: blocks, dynamic: s.dynamic, maps: map[uintptr]int{}}
	w.all(rootTypes(roots))
	if err := errors.Join(w.err, w.out.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(unfinished, path)
}

// Load sets variables of the types, and in the order, that Save was given.
func Load(path string, roots ...any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	r := reader{in: bufio.NewReader(file)}
	r.all(roots)
	return r.err
}

func rootTypes(roots []any) []reflect.Type {
	types := make([]reflect.Type, len(roots))
	for i, root := range roots {
		types[i] = reflect.TypeOf(root).Elem()
	}
	return types
}
