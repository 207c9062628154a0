package cuda

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/qrlab/qrlab/internal/atomicfile"
)

// diskCache is a folder of compiled kernels, which processes may share. A file
// is a cubin followed by a checksum of it and its key.
type diskCache string

// CacheFolder is where compiled kernels are kept: $QRLAB_CACHE, or else qrlab
// under the user's cache folder. It is empty if the user has none.
func CacheFolder() string {
	if folder := os.Getenv("QRLAB_CACHE"); folder != "" {
		return folder
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "qrlab")
}

func (c diskCache) path(key string) string { return filepath.Join(string(c), key+".cubin") }

func checksum(key string, cubin []byte) []byte {
	sum := sha256.Sum256(append([]byte(key), cubin...))
	return sum[:]
}

// load returns a cubin, or nil if its file is missing or damaged.
func (c diskCache) load(key string) []byte {
	data, err := os.ReadFile(c.path(key))
	end := len(data) - sha256.Size
	if c == "" || err != nil || end <= 0 || !bytes.Equal(data[end:], checksum(key, data[:end])) {
		return nil
	}
	return data[:end]
}

// store writes a cubin so that a reader sees all of it or none.
func (c diskCache) store(key string, cubin []byte) error {
	if c == "" {
		return errors.New("there is no cache folder; set QRLAB_CACHE")
	}
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return err
	}
	return atomicfile.WriteFile(c.path(key), slices.Concat(cubin, checksum(key, cubin)))
}
