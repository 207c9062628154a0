// Package atomicfile writes a file so that it is either whole or not there: a
// failure, a full disk or an interrupt leaves an earlier file of that name as it was.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File collects output under a temporary name beside its destination.
type File struct {
	path   string // as the caller gave it
	target string // with symbolic links followed
	temp   *os.File
}

// Create starts a file that takes the name path at Commit. It keeps the
// permissions of a file that it replaces, and follows a symbolic link.
func Create(path string) (*File, error) {
	f := &File{path: path, target: path}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		f.target = resolved
	}
	earlier, statErr := os.Stat(f.target)
	if statErr == nil && !earlier.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	name := filepath.Join(filepath.Dir(f.target), ".qrlab-"+rand.Text()[:10]+".tmp")
	var err error
	if f.temp, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return nil, Explain(path, err)
	}
	if statErr == nil {
		_ = f.temp.Chmod(earlier.Mode().Perm()) // some file systems have no permissions
	}
	return f, nil
}

// Write implements io.Writer.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.temp.Write(p)
	return n, Explain(f.path, err)
}

// Commit flushes the file to the disk and gives it its name.
func (f *File) Commit() error {
	err := f.temp.Sync()
	if err == nil {
		err = f.temp.Close()
	}
	if err == nil {
		err = os.Rename(f.temp.Name(), f.target)
	}
	if err != nil {
		f.Discard()
	}
	return Explain(f.path, err)
}

// Discard removes an unfinished file. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	f.temp.Close()
	os.Remove(f.temp.Name())
}

// WriteFile writes data to path atomically.
func WriteFile(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// Explain rewords the error of a temporary file to name the destination. It keeps nil.
func Explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: the folder %s does not exist", path, filepath.Dir(path))
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// CheckDistinct refuses an output that is one of the inputs, under any of its names.
func CheckDistinct(output string, inputs ...string) error {
	out, err := os.Stat(output)
	if err != nil {
		return nil
	}
	for _, input := range inputs {
		if in, err := os.Stat(input); err == nil && os.SameFile(in, out) {
			return fmt.Errorf("the output %s would overwrite the input %s; choose another name", output, input)
		}
	}
	return nil
}
