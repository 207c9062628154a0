// Command wheel packs the Python package and the C library into a wheel, and
// prints its path. It needs no Python.
//
//	go run ./tools/wheel VERSION LIBRARY FOLDER
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/qrlab/qrlab/internal/atomicfile"
)

const metadata = `Metadata-Version: 2.4
Name: qrlab
Version: %s
Summary: Batched QR and least squares for NumPy and PyTorch, on NVIDIA GPUs and CPUs
License-Expression: MIT
License-File: LICENSE
Requires-Python: >=3.11
Requires-Dist: numpy>=1.24
Provides-Extra: torch
Requires-Dist: torch>=2.11; extra == "torch"
`

var platforms = map[string]string{"linux/amd64": "linux_x86_64", "linux/arm64": "linux_aarch64"}

func main() {
	log.SetFlags(0)
	log.SetPrefix("wheel: ")
	if len(os.Args) != 4 {
		log.Fatal("give the version, the library and the folder to write to")
	}
	path, err := build(pythonVersion(os.Args[1]), os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}

// pythonVersion rewrites the output of git describe as PEP 440 wants it: a
// release's number or 0, and then the rest as a local label.
func pythonVersion(described string) string {
	release, rest := "0", described
	if match := regexp.MustCompile(`^v(\d+(?:\.\d+)*)(-.*)?$`).FindStringSubmatch(described); match != nil {
		release, rest = match[1], match[2]
	} else if rest != "" {
		rest = "g" + rest // or a hash of digits alone would count as a number
	}
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(rest), -1)
	if len(words) == 0 {
		return release
	}
	return release + "+" + strings.Join(words, ".")
}

func build(version, library, folder string) (string, error) {
	platform, known := platforms[runtime.GOOS+"/"+runtime.GOARCH]
	if !known {
		return "", fmt.Errorf("the wheel is for Linux on amd64 or arm64, not %s on %s", runtime.GOOS, runtime.GOARCH)
	}
	tag, info := "py3-none-"+platform, "qrlab-"+version+".dist-info/"
	sources := map[string]string{"qrlab/libqrlab.so": library, "qrlab/py.typed": "python/qrlab/py.typed", info + "licenses/LICENSE": "LICENSE"}
	modules, _ := filepath.Glob("python/qrlab/*.py") // the pattern is well formed
	for _, path := range modules {
		sources["qrlab/"+filepath.Base(path)] = path
	}
	files := map[string][]byte{
		info + "METADATA": fmt.Appendf(nil, metadata, version),
		info + "WHEEL":    fmt.Appendf(nil, "Wheel-Version: 1.0\nGenerator: qrlab\nRoot-Is-Purelib: false\nTag: %s\n", tag),
	}
	for name, path := range sources {
		var err error
		if files[name], err = os.ReadFile(path); err != nil {
			return "", err
		}
	}
	files[info+"RECORD"] = record(files, info+"RECORD")

	archive, err := pack(files)
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, "qrlab-"+version+"-"+tag+".whl")
	return path, atomicfile.WriteFile(path, archive)
}

// record lists each file with its digest and size, and then itself.
func record(files map[string][]byte, own string) (list []byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		digest := sha256.Sum256(files[name])
		list = fmt.Appendf(list, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(digest[:]), len(files[name]))
	}
	return fmt.Appendf(list, "%s,,\n", own)
}

// pack gives the same archive for the same files.
func pack(files map[string][]byte) ([]byte, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		entry, err := writer.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}
