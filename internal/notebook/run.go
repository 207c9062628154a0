package notebook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Options say how Run runs notebooks.
type Options struct {
	// Folder receives NAME.ipynb and its pictures NAME-01.png, NAME-02.png, …
	Folder string
	// InPlace also saves the outputs into each notebook that succeeds.
	InPlace bool
	// Parallel is how many notebooks run at once.
	Parallel int
	// Timeout bounds each notebook. Zero means no bound.
	Timeout time.Duration
	// Finished, if set, is called as each notebook ends, for one at a time.
	Finished func(Result)
}

// Result is what became of one notebook. One that failed is saved as far as it ran.
type Result struct {
	Source   string
	Saved    string
	Pictures []string
	Time     time.Duration
	Err      error
}

// Run executes the notebooks, each in its own folder and on its own kernel. The
// error is for a fault that stops all of them, found before any runs.
func Run(ctx context.Context, paths []string, options Options) ([]Result, error) {
	notebooks, err := readAll(paths, options.Folder)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	module, err := FindModule(filepath.Dir(paths[0]))
	if err != nil {
		return nil, err
	}
	tools, err := FindTools(ctx, module)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Folder, 0o777); err != nil {
		return nil, err
	}
	results := make([]Result, len(paths))
	slots := make(chan struct{}, max(options.Parallel, 1))
	var running sync.WaitGroup
	var reporting sync.Mutex
	for i, path := range paths {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			results[i] = runOne(ctx, notebooks[i], path, tools, options)
			reporting.Lock()
			defer reporting.Unlock()
			if options.Finished != nil && ctx.Err() == nil {
				options.Finished(results[i])
			}
		})
	}
	running.Wait()
	return results, ctx.Err()
}

// readAll reads the notebooks, and makes sure that saving one loses nothing.
func readAll(paths []string, folder string) ([]*Notebook, error) {
	var notebooks []*Notebook
	sources := map[string]string{}
	for _, path := range paths {
		n, err := Read(path)
		if err != nil {
			return nil, err
		}
		saved := savedPath(path, folder)
		if other, taken := sources[saved]; taken {
			return nil, fmt.Errorf("%s and %s would both be saved as %s; run them separately", other, path, saved)
		}
		if sameFile(path, saved) {
			return nil, fmt.Errorf("saving into %s would overwrite %s; choose another folder, and --in-place to update the notebook itself", folder, path)
		}
		sources[saved] = path
		notebooks = append(notebooks, n)
	}
	return notebooks, nil
}

func runOne(ctx context.Context, n *Notebook, path string, tools Tools, options Options) Result {
	result := Result{Source: path, Err: ctx.Err()}
	if result.Err != nil {
		return result
	}
	limited := ctx
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("the notebook has run for over %s", options.Timeout))
		defer cancel()
	}
	start := time.Now()
	result.Err = n.Execute(limited, tools, filepath.Dir(path))
	result.Time = time.Since(start)
	if ctx.Err() != nil { // an interrupted run leaves earlier results as they are
		return result
	}
	saved := savedPath(path, options.Folder)
	err := n.Write(saved)
	if err == nil {
		result.Saved = saved
		result.Pictures, err = n.savePictures(strings.TrimSuffix(saved, extension))
	}
	if result.Err == nil && err == nil && options.InPlace {
		err = n.Write(path)
	}
	result.Err = errors.Join(result.Err, err)
	return result
}

const extension = ".ipynb"

func savedPath(path, folder string) string {
	return filepath.Join(folder, strings.TrimSuffix(filepath.Base(path), extension)+extension)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
