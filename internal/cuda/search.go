package cuda

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// systemFolders stands for the loader's own search: a file name with no folder.
const systemFolders = ""

// searchPath lists the folders that may hold a CUDA library, in order.
func searchPath() iter.Seq[string] {
	return func(yield func(string) bool) {
		// The later groups read directories, so they wait until they are needed.
		for _, group := range []func() []string{loaderFolders, toolkitFolders, pipFolders, pythonFolders} {
			for _, folder := range group() {
				if !yield(folder) {
					return
				}
			}
		}
	}
}

func loaderFolders() []string {
	var folders []string
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		if absolute, err := filepath.Abs(folder); err == nil && folder != "" {
			folders = append(folders, absolute)
		}
	}
	return append(folders, systemFolders)
}

func toolkitFolders() []string {
	var folders []string
	for _, root := range []string{
		os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX"),
		"/usr/local/cuda", "/usr/local/nvidia", "/usr/lib/wsl",
	} {
		folders = append(folders, glob(root, "lib64", "lib", "targets/*/lib")...)
	}
	return folders
}

// pipFolders are those of NVIDIA's wheels, which PyTorch and JAX bring along.
func pipFolders() []string {
	roots := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	// Within libqrlab the program may be Python itself, in an environment that nobody activated.
	for _, program := range []string{os.Args[0], "python3"} {
		if path, err := exec.LookPath(program); err == nil {
			for _, link := range linkChain(path) {
				roots = append(roots, filepath.Dir(filepath.Dir(link)))
			}
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		roots = append(roots, filepath.Join(home, ".local"))
	}
	var folders []string
	for _, root := range append(roots, "/usr/local") {
		folders = append(folders, glob(root, "lib/python3*/*-packages/nvidia/*/lib")...)
	}
	return folders
}

// linkChain lists a path and each symbolic link's target in turn. Any of them may
// lie in the environment that has the wheels: a virtual one's python3 is a link too.
func linkChain(path string) []string {
	var chain []string
	for !slices.Contains(chain, path) {
		chain = append(chain, path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it exists, for the link was read
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return chain
}

// pythonFolders asks python3 where its packages are, which is the only way to
// see through a wrapper such as pyenv's shim.
func pythonFolders() []string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	python := exec.CommandContext(ctx, "python3", "-c", `import sys; print(*sys.path, sep="\n")`)
	python.WaitDelay = time.Second
	paths, _ := python.Output() // without Python there are no wheels
	var folders []string
	for path := range strings.SplitSeq(string(paths), "\n") {
		folders = append(folders, glob(path, "nvidia/*/lib")...)
	}
	return folders
}

// glob lists the paths under root that match the patterns. An empty root has none.
func glob(root string, patterns ...string) []string {
	if root == "" {
		return nil
	}
	var paths []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // fails only on a malformed pattern
		for _, match := range matches {
			paths = append(paths, filepath.Join(root, match))
		}
	}
	return paths
}
