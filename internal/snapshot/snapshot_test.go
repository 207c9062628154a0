package snapshot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func carry[T any](t *testing.T, value T) (copied T) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "snapshot")
	check(t, Save(path, &value))
	check(t, Load(path, &copied))
	runtime.GC() // which would free whatever was allocated with the wrong type
	return copied
}

type node struct {
	name  string
	next  *node
	marks map[*node][]any
}

func TestValuesComeBackEqual(t *testing.T) {
	ring := &node{name: "a", next: &node{name: "b"}}
	ring.next.next, ring.marks = ring, map[*node][]any{nil: {1, "two", nil, []float32{3}, qrlib.NewBatch[float64](1, 1, 2)}}
	type mixture struct {
		ring         *node
		none, empty  []int
		nothing      *struct{}
		voids        []struct{}
		grid         [2][2]string
		noMap, aMap  map[string]int
		noFunction   func()
		context      context.Context
		random       *rand.Rand
		complexValue complex128
	}
	value := mixture{none: nil, noMap: nil, noFunction: nil, ring: ring, empty: []int{}, nothing: &struct{}{}, voids: make([]struct{}, 3), grid: [2][2]string{1: {"c", "d"}},
		aMap: map[string]int{"e": 5}, context: context.Background(), random: rand.New(rand.NewPCG(1, 2)), complexValue: 1i}
	got := carry(t, value)
	if !reflect.DeepEqual(got, value) || got.ring == ring || got.ring.next.next != got.ring {
		t.Errorf("got %+v, want a copy of %+v", got, value)
	}
	if nan := math.Float64frombits(0xfff8_0000_0000_1234); math.Float64bits(carry(t, nan)) != math.Float64bits(nan) {
		t.Error("a NaN lost its bits")
	}
	if now := time.Now(); !carry(t, now).Equal(now) || strings.Contains(carry(t, now).String(), "m=") {
		t.Errorf("%v came back as %v", now, carry(t, now))
	}
}

// Writes through random views of one array must show in the others as they do in
// the original.
func TestViewsShareMemoryAgain(t *testing.T) {
	type cell struct {
		name  string
		value int
	}
	type views struct {
		fields []*int
		parts  [][]cell
		pairs  []*[2]cell
		maps   [2]map[int]int
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		all, shared := make([]cell, 12), map[int]int{}
		v := views{maps: [2]map[int]int{shared, shared}}
		for range 1 + random.IntN(3) {
			cuts := []int{random.IntN(13), random.IntN(13), random.IntN(13)}
			slices.Sort(cuts)
			v.parts = append(v.parts, all[cuts[0]:cuts[1]:cuts[2]])
			v.fields = append(v.fields, &all[random.IntN(12)].value)
			v.pairs = append(v.pairs, (*[2]cell)(all[random.IntN(11):]))
		}
		write := func(v views) {
			for i := range v.parts {
				*v.fields[i] += 1 << i
				v.pairs[i][1].name += "p"
				_ = append(v.parts[i], cell{"appended", i})
			}
			v.maps[0][1]++
		}
		got := carry(t, v)
		write(v)
		write(got)
		if !reflect.DeepEqual(got, v) {
			t.Fatalf("got %v, want %v", got, v)
		}
	}
}

func TestAPointerToAVariableFollowsIt(t *testing.T) {
	var x, y struct{ only int }
	p, q, path := &x.only, (*int)(nil), filepath.Join(t.TempDir(), "snapshot")
	check(t, Save(path, &p, &x))
	check(t, Load(path, &q, &y))
	if q != &y.only {
		t.Error("the pointer leads elsewhere")
	}
	if err := Load(path, &q, new(struct{ other int })); !errors.Is(err, ErrLayout) {
		t.Errorf("another type gave %v", err)
	}
	data, err := os.ReadFile(path)
	check(t, err)
	for length := range data {
		check(t, os.WriteFile(path, data[:length], 0o600))
		if Load(path, &q, &y) == nil {
			t.Errorf("%d bytes of %d gave no error", length, len(data))
		}
	}
}

func TestGroupsAndRefusals(t *testing.T) {
	all, m := make([]int, 4), map[int]int{}
	left, right, alone, sameMap := all[:2:2], all[2:], 1, m
	function, channel, file, view, stranger := []func(){nil, func() {}}, make(chan int), os.Stdin, qrlib.View{Pointer: 8}, any(node{})
	groups, refused := Group(&left, &alone, &m, &right, &all, &sameMap, &function, &channel, &file, &view, &stranger)
	slices.SortFunc(groups, slices.Compare)
	if got := fmt.Sprint(groups); got != "[[0 3 4] [1] [2 5]]" {
		t.Errorf("the groups are %s", got)
	}
	for i, want := range []string{"function", "channel", "*os.File", "address", "snapshot.node inside an interface"} {
		if err := refused[6+i]; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names the %s", err, want)
		}
	}
}

func TestErrorsKeepTheirTextAndKind(t *testing.T) {
	wrapped := fmt.Errorf("%w and %w", qrlib.ErrShape, &qrlib.MatrixError{NotFinite: []int{2}})
	got := carry(t, []error{nil, context.Canceled, wrapped})
	var matrices *qrlib.MatrixError
	if got[0] != nil || any(got[1]) != any(context.Canceled) || got[2].Error() != wrapped.Error() ||
		!errors.Is(got[2], qrlib.ErrShape) || errors.Is(got[2], qrlib.ErrOption) || !errors.As(got[2], &matrices) || matrices.NotFinite[0] != 2 {
		t.Errorf("got %v", got)
	}
}

func expectFactorizationToWork(t *testing.T, device *qrlib.Device) {
	t.Helper()
	a, err := qrlib.WrapBatch([]float64{3, 1, 4, 2}, 1, 2, 2)
	check(t, err)
	f, err := qrlib.Factor(t.Context(), a, qrlib.WithDevice(device), qrlib.WithPositiveDiagonal())
	check(t, err)
	got := carry(t, f)
	q, err := got.Q(t.Context())
	check(t, err)
	if got.String() != f.String() || got.Device().String() != device.String() || math.Abs(q.At(0, 0, 0)-0.6) > 1e-15 {
		t.Errorf("got\n%v\nwith Q\n%v", got, q)
	}
}

func TestAFactorizationWorksAgain(t *testing.T) { expectFactorizationToWork(t, qrlib.CPU()) }

func TestAFactorizationFindsItsGPUAgain(t *testing.T) {
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	check(t, err)
	expectFactorizationToWork(t, device)
}
