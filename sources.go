// Package qrlab carries the module's own sources, so that an installed qrlab
// command can lay out the course together with the code that its notebooks import.
//
// The library is in the package qrlib.
package qrlab

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/qrlab/qrlab/internal/atomicfile"
)

// A folder alone leaves out the names that start with an underscore.
//
//go:embed go.mod go.sum LICENSE Makefile sources.go
//go:embed clib cmd cuda docs internal notebooks plots python qrlib tools
//go:embed python/qrlab/_*.py
var sources embed.FS

// WriteSources copies the module into dir, creating the folder if need be, and
// returns how many files it wrote. It never replaces a file: if one is there
// with other content, it writes nothing. An interrupted call can be repeated.
func WriteSources(dir string) (int, error) {
	missing := map[string][]byte{}
	err := fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := sources.ReadFile(name)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		present, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			missing[path] = content
			return nil
		}
		if err == nil && !bytes.Equal(present, content) {
			return fmt.Errorf("%s exists with other content, so nothing was written; choose a new folder", path)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	for path, content := range missing {
		if err := writeSource(path, content); err != nil {
			return 0, err
		}
	}
	return len(missing), nil
}

func writeSource(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := atomicfile.WriteFile(path, content); err != nil || !bytes.HasPrefix(content, []byte("#!")) {
		return err
	}
	return os.Chmod(path, 0o755) // embedding loses a script's permissions
}
