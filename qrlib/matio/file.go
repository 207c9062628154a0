package matio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
)

// File is one array of an open file. A binary array stays on the disk until its
// matrices are asked for. A File is not safe for concurrent use.
type File struct {
	array
	name   string // as the caller gave it
	path   string
	config config
	disk   *os.File
}

// array is what each format's reader produces.
type array struct {
	dims    []int
	element element
	names   []string // of the columns, if a header gives them
	numbers []int    // of the columns in a table of text, from 1
	notes   []note

	// A binary array lies at offset in source; a text has been parsed into values.
	source  source
	offset  int64
	fortran bool
	values  *values
}

// Open opens the array that name gives: a path, "FILE:name" or "-". An .npz or
// safetensors file needs the name only if it holds several arrays.
func Open(name string, options ...Option) (*File, error) {
	c, err := configure(options)
	if err != nil {
		return nil, err
	}
	path, member := splitName(name)
	f := &File{name: name, path: path, config: c}
	content, err := f.openSource()
	if err == nil {
		f.array, err = parse(content, path, member, c)
	}
	if err != nil {
		f.Close()
		return nil, f.explain(err)
	}
	return f, nil
}

// Arrays lists the names in an .npz or safetensors file, in the order stored.
// A file of another format has none.
func Arrays(path string) ([]string, error) {
	c, err := configure(nil)
	if err != nil {
		return nil, err
	}
	f := &File{name: path, path: path, config: c}
	defer f.Close()
	content, err := f.openSource()
	if err != nil {
		return nil, f.explain(err)
	}
	names, err := listArrays(content, c)
	return names, f.explain(err)
}

// splitName parts "FILE:name" at the first colon that ends the name of a file,
// since both halves may hold colons.
func splitName(name string) (path, member string) {
	if _, err := os.Stat(name); err == nil {
		return name, ""
	}
	for i := range name {
		if name[i] != ':' {
			continue
		}
		if info, err := os.Stat(name[:i]); name[:i] == "-" || (err == nil && !info.IsDir()) {
			return name[:i], name[i+1:]
		}
	}
	return name, ""
}

// explain puts the file's name before an error. It keeps nil.
func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return wordedError{f.Name() + ": " + f.config.worded(err.Error()), err}
}

// Name is the name that the file was opened by, or "standard input".
func (f *File) Name() string {
	if f.name == "-" {
		return "standard input"
	}
	return f.name
}

// Path is the file's path, without the name of the array.
func (f *File) Path() string { return f.path }

// Dims gives the array's dimensions, as NumPy's shape would.
func (f *File) Dims() []int { return slices.Clone(f.dims) }

// Shape gives the array as a batch of matrices.
func (f *File) Shape() qrlib.Shape { return f.shape() }

// Type names the stored elements as NumPy and torch do: "float32", "bfloat16",
// "int64", "bool" and so on. Text is "float64".
func (f *File) Type() string { return f.element.name }

// Notes lists what a user should know about how the file has been read so far,
// such as the lines that were taken for a header.
func (f *File) Notes() []string {
	var texts []string
	for _, n := range f.notes {
		texts = append(texts, f.config.worded(n.text))
	}
	return texts
}

// Close releases the file.
func (f *File) Close() error {
	if f == nil || f.disk == nil {
		return nil
	}
	return f.disk.Close()
}

func (a *array) shape() qrlib.Shape {
	switch n := len(a.dims); n {
	case 0:
		return qrlib.Shape{}
	case 1:
		return qrlib.Shape{Batch: 1, M: a.dims[0], N: 1}
	default:
		return qrlib.Shape{Batch: product(a.dims[:n-2]), M: a.dims[n-2], N: a.dims[n-1]}
	}
}

// note is a remark on how a file was read.
type note struct {
	text      string
	wordsOnly bool // no number of the file was left out, changed or in doubt
}

// note records a remark once.
func (a *array) note(format string, args ...any) {
	if n := (note{text: fmt.Sprintf(format, args...)}); !slices.Contains(a.notes, n) {
		a.notes = append(a.notes, n)
	}
}

// noteOfWords records that text without numbers was set aside.
func (a *array) noteOfWords(format string, args ...any) {
	a.notes = append(a.notes, note{fmt.Sprintf(format, args...), true})
}
