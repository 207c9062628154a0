package cuda

import (
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
)

// systemFolders stands for the loader's own search: a file name with no folder.
const systemFolders = ""

// searchPath lists the folders that may hold a CUDA library, in order.
func searchPath() iter.Seq[string] {
	return func(yield func(string) bool) {
		// The later groups read directories, so they wait until they are needed.
		for _, group := range []func() []string{loaderFolders, toolkitFolders, pipFolders} {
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
	if python, err := exec.LookPath("python3"); err == nil {
		roots = append(roots, filepath.Dir(filepath.Dir(python)))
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
