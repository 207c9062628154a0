package notebook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/qrlab/qrlab"
	"github.com/qrlab/qrlab/internal/cuda"
)

// ModulePath is the import path of qrlab's module.
const ModulePath = "github.com/qrlab/qrlab"

// FindModule gives the folder of the qrlab that cells in dir import: the checkout
// or course around dir, or else that around the working folder, or else a copy of
// the sources that this program carries.
func FindModule(dir string) (string, error) {
	for _, start := range []string{dir, "."} {
		folder, err := filepath.Abs(start)
		if err != nil {
			return "", err
		}
		for ; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
			description, _ := os.ReadFile(filepath.Join(folder, "go.mod")) // most folders have none
			if words := strings.Fields(string(description)); len(words) > 1 && words[0] == "module" && words[1] == ModulePath {
				return folder, nil
			}
		}
	}
	return unpackSources()
}

// unpackSources keeps the copy in the cache, where Go finds it already compiled
// the next time. Each build of the program has its own.
var unpackSources = sync.OnceValues(func() (string, error) {
	cache := cuda.CacheFolder()
	if cache == "" {
		return "", errors.New("there is no cache folder for qrlab's sources; name one in QRLAB_CACHE")
	}
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	folder, err := filepath.Abs(filepath.Join(cache, "sources", fmt.Sprintf("%.8x", sha256.Sum256(content))))
	if err == nil {
		_, err = qrlab.WriteSources(folder)
	}
	return folder, err
})
