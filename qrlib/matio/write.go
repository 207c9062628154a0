package matio

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/qrlib"
)

// Number is a type that can be written.
type Number interface{ float32 | float64 | int64 }

// Header announces one array of a file to be written.
type Header struct {
	Name string // in an .npz file
	Type string // "float32", "float64" or "int64"
	Dims []int
}

// Writer writes a .npy or .npz file piece by piece, so that its arrays need not
// fit in memory. It is not safe for concurrent use.
type Writer struct {
	path    string
	file    *atomicfile.File
	archive *zip.Writer // nil for .npy
	pending []*output   // the arrays not yet whole in the file; the first is being written
	current io.Writer
	err     error // the first failure, after which nothing can be committed
}

// output is an array on its way into the file. A zip archive takes one member
// at a time, so data that comes before its turn waits in a temporary file.
type output struct {
	Header
	missing int // elements not yet appended
	waiting *os.File
}

var npyCodes = map[string]string{"float32": "f4", "float64": "f8", "int64": "i8"}

// Write saves a batch as a .npy file of shape (Batch, M, N).
func Write[T qrlib.Float](path string, batch *qrlib.Batch[T]) error {
	if err := batch.Validate(); err != nil {
		return err
	}
	w, err := Create(path, Header{"arr_0", fmt.Sprintf("%T", T(0)), []int{batch.Batch, batch.M, batch.N}})
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := Append(w, "arr_0", batch.Data); err != nil {
		return err
	}
	return w.Commit()
}

// Create starts a file of the given arrays: a .npy file, of exactly one, if the
// path ends in ".npy", and otherwise an .npz file. Give it the elements with
// [Append]; it appears under its name at [Writer.Commit].
func Create(path string, arrays ...Header) (*Writer, error) {
	single := strings.EqualFold(filepath.Ext(path), ".npy")
	if single && len(arrays) != 1 {
		return nil, fmt.Errorf("cannot write %s: a .npy file holds one array, not %d; use .npz", path, len(arrays))
	}
	w := &Writer{path: path}
	for _, h := range arrays {
		if err := checkDims(h.Dims); err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, err)
		}
		if npyCodes[h.Type] == "" || w.find(h.Name) != nil {
			return nil, fmt.Errorf("cannot write %s: the array %q needs a name of its own and the type float32, float64 or int64", path, h.Name)
		}
		h.Dims = slices.Clone(h.Dims)
		w.pending = append(w.pending, &output{Header: h, missing: product(h.Dims)})
	}
	var err error
	if w.file, err = atomicfile.Create(path); err != nil {
		return nil, err
	}
	if !single {
		w.archive = zip.NewWriter(w.file)
	}
	if err := w.advance(); err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// Append adds the next elements of the named array, in row-major order. The
// arrays of a file may take turns.
func Append[T Number](w *Writer, name string, data []T) error {
	if w.err != nil || len(data) == 0 {
		return w.err
	}
	o := w.find(name)
	if kind := fmt.Sprintf("%T", T(0)); o == nil || o.Type != kind || o.missing < len(data) {
		w.err = fmt.Errorf("cannot write %s: it has no array %q with room for %d more of %s", w.path, name, len(data), kind)
		return w.err
	}
	o.missing -= len(data)
	w.err = w.put(o, littleEndian(data))
	return w.err
}

// littleEndian returns the bytes of data, without a copy where they are in order.
func littleEndian[T Number](data []T) []byte {
	size := int(unsafe.Sizeof(data[0]))
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), len(data)*size)
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		raw = slices.Clone(raw)
		reverseEach(raw, size)
	}
	return raw
}

func (w *Writer) find(name string) *output {
	if i := slices.IndexFunc(w.pending, func(o *output) bool { return o.Name == name }); i >= 0 {
		return w.pending[i]
	}
	return nil
}

func (w *Writer) put(o *output, raw []byte) (err error) {
	if o == w.pending[0] {
		if _, err := w.current.Write(raw); err != nil {
			return err
		}
		return w.advance()
	}
	if o.waiting == nil {
		// Beside the output, since the system's temporary folder is often in memory.
		if o.waiting, err = os.CreateTemp(filepath.Dir(w.path), ".qrlab-*.tmp"); err != nil {
			return atomicfile.Explain(w.path, err)
		}
	}
	_, err = o.waiting.Write(raw)
	return atomicfile.Explain(w.path, err)
}

// advance starts the first pending array, and passes those that are whole.
func (w *Writer) advance() error {
	for len(w.pending) > 0 {
		if w.current == nil {
			if err := w.start(w.pending[0]); err != nil {
				return err
			}
		}
		if w.pending[0].missing > 0 {
			break
		}
		w.pending, w.current = w.pending[1:], nil
	}
	return nil
}

// start writes an array's header and whatever of it was waiting.
func (w *Writer) start(o *output) (err error) {
	w.current = w.file
	if w.archive != nil {
		// With a fixed date, as NumPy's, equal results are equal files.
		member := &zip.FileHeader{Name: o.Name + ".npy", Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
		member.SetMode(0o644)
		if w.current, err = w.archive.CreateHeader(member); err != nil {
			return err
		}
	}
	if _, err := w.current.Write(npyHeader(npyCodes[o.Type], o.Dims)); err != nil || o.waiting == nil {
		return err
	}
	defer o.release()
	_, err = io.CopyBuffer(w.current, io.NewSectionReader(o.waiting, 0, 1<<62), make([]byte, 1<<20))
	return err
}

func (o *output) release() {
	if o.waiting != nil {
		o.waiting.Close()
		os.Remove(o.waiting.Name())
		o.waiting = nil
	}
}

// Commit completes the file and gives it its name. Every array must be whole.
func (w *Writer) Commit() error {
	defer w.Discard()
	if w.err != nil {
		return w.err
	}
	if len(w.pending) > 0 {
		return fmt.Errorf("cannot write %s: the array %q lacks %d elements", w.path, w.pending[0].Name, w.pending[0].missing)
	}
	if w.archive != nil {
		if err := w.archive.Close(); err != nil {
			return err
		}
	}
	return w.file.Commit()
}

// Discard removes an unfinished file. After Commit it does nothing, so it can be deferred.
func (w *Writer) Discard() {
	for _, o := range w.pending {
		o.release()
	}
	w.file.Discard()
	w.err = cmp.Or(w.err, fmt.Errorf("cannot write %s: %w", w.path, qrlib.ErrClosed))
}
