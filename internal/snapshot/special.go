package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
)

// codec carries a value whose memory would mean something else in another process.
type codec struct {
	encode func(reflect.Value) ([]byte, error)
	decode func([]byte, reflect.Value) error
}

var codecs = map[reflect.Type]codec{
	// A time in memory counts from the start of its process.
	reflect.TypeFor[time.Time]():    newCodec(func(t time.Time) time.Time { return t }, func(t time.Time) (time.Time, error) { return t, nil }),
	reflect.TypeFor[*cuda.Device](): newCodec(ordinalOf, reopen),
	reflect.TypeFor[error]():        newCodec(describeError, rebuildError),
}

// newCodec carries a T as the JSON of its description.
func newCodec[T, D any](describe func(T) D, rebuild func(D) (T, error)) codec {
	return codec{
		encode: func(v reflect.Value) ([]byte, error) { return json.Marshal(describe(*v.Addr().Interface().(*T))) },
		decode: func(data []byte, v reflect.Value) error {
			var description D
			err := json.Unmarshal(data, &description)
			if err == nil {
				*v.Addr().Interface().(*T), err = rebuild(description)
			}
			return err
		},
	}
}

func ordinalOf(gpu *cuda.Device) *int {
	if gpu == nil {
		return nil
	}
	return &gpu.Ordinal
}

func reopen(ordinal *int) (*cuda.Device, error) {
	if ordinal == nil {
		return nil, nil
	}
	return cuda.Open(*ordinal)
}

// sentinels are the errors that errors.Is still finds in a kept one.
var sentinels = []error{
	qrlib.ErrShape, qrlib.ErrOption, qrlib.ErrUnsupported, qrlib.ErrClosed, qrlib.ErrNoGPU, qrlib.ErrOutOfMemory,
	context.Canceled, context.DeadlineExceeded, fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, io.EOF, io.ErrUnexpectedEOF,
}

// keptError stands for an error of any type.
type keptError struct {
	Text      string
	Sentinels []int
	Matrices  *qrlib.MatrixError
}

func (e *keptError) Error() string { return e.Text }

func (e *keptError) Unwrap() (causes []error) {
	for _, i := range e.Sentinels {
		causes = append(causes, sentinels[i])
	}
	if e.Matrices != nil {
		causes = append(causes, e.Matrices)
	}
	return causes
}

func describeError(err error) *keptError {
	if err == nil {
		return nil
	}
	kept := &keptError{Text: err.Error()}
	for i, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			kept.Sentinels = append(kept.Sentinels, i)
		}
	}
	errors.As(err, &kept.Matrices)
	return kept
}

func rebuildError(kept *keptError) (error, error) {
	if kept == nil {
		return nil, nil
	}
	for _, cause := range kept.Unwrap() {
		if cause.Error() == kept.Text { // it was that very error
			return cause, nil
		}
	}
	return kept, nil
}

// dynamicValues have the types that an interface may hold, along with pointers
// to them and slices of them. A program cannot look any other up by its name.
var dynamicValues = []any{
	false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
	float32(0), 0.0, complex64(0), 0i, []any{}, map[string]any{},
	time.Time{}, time.Duration(0), context.Background(), rand.PCG{}, rand.ChaCha8{},
	qrlib.Shape{}, qrlib.Variant(""), qrlib.Precision(""), qrlib.TBuilder(""), qrlib.Batch[float32]{}, qrlib.Batch[float64]{},
}

// dynamicType finds a type by its name, or gives nil.
func dynamicType(name string) reflect.Type {
	if at := slices.IndexFunc(dynamicValues, func(v any) bool { return reflect.TypeOf(v).String() == name }); at >= 0 {
		return reflect.TypeOf(dynamicValues[at])
	}
	for prefix, compose := range map[string]func(reflect.Type) reflect.Type{"*": reflect.PointerTo, "[]": reflect.SliceOf} {
		if rest, found := strings.CutPrefix(name, prefix); found {
			if element := dynamicType(rest); element != nil {
				return compose(element)
			}
		}
	}
	return nil
}
