package notebook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// HeadlessVariable is set in the environment of a run that has no browser.
// A cell must not wait for a widget then.
const HeadlessVariable = "QRLAB_HEADLESS"

// Tools are the paths of the two programs that run a notebook.
type Tools struct{ Kernel, GoImports string }

// FindTools takes gonb and goimports from the PATH, or else builds them at the
// versions that the Go module around dir lists as tools.
func FindTools(ctx context.Context, dir string) (Tools, error) {
	if runtime.GOOS == "windows" {
		return Tools{}, errors.New("the GoNB kernel does not run on Windows; use WSL")
	}
	if _, err := exec.LookPath("go"); err != nil {
		return Tools{}, errors.New("notebooks are compiled as they run, so go must be on the PATH")
	}
	kernel, err := findTool(ctx, dir, "gonb", "github.com/janpfeifer/gonb@v0.11.3")
	if err != nil {
		return Tools{}, err
	}
	imports, err := findTool(ctx, dir, "goimports", "golang.org/x/tools/cmd/goimports@latest")
	return Tools{Kernel: kernel, GoImports: imports}, err
}

func findTool(ctx context.Context, dir, name, source string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return filepath.Abs(path)
	}
	var path string
	// The run that builds a tool prints a temporary path; the next prints its place in the cache.
	for range 2 {
		var reason lastLine
		command := exec.CommandContext(ctx, "go", "tool", "-n", name)
		command.Dir, command.Stderr = dir, &reason
		out, err := command.Output()
		if err != nil {
			return "", fmt.Errorf("%s is not on the PATH, and go could not build it (%s); run: go install %s", name, reason.text, source)
		}
		path = strings.TrimSpace(string(out))
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return path, nil
}

// path is the kernel's PATH, on which it finds goimports.
func (t Tools) path() string {
	return filepath.Dir(t.GoImports) + string(os.PathListSeparator) + os.Getenv("PATH")
}

// Environment is that in which Go builds cells. It links them without debugging
// information, which is most of the time that a short cell takes.
func Environment() []string {
	environment := append(os.Environ(), "GOWORK=auto")
	flags, err := exec.Command("go", "env", "GOFLAGS").Output()
	if err != nil {
		return environment // the first cell will say what is wrong with go
	}
	// A cell sees the module through a workspace of its own, which -mod=mod cannot go with.
	kept := strings.ReplaceAll(strings.TrimSpace(string(flags)), "-mod=mod", "")
	return append(environment, "GOFLAGS=-ldflags=-s "+kept)
}

// lastLine is a writer that keeps the last line that was not blank.
type lastLine struct{ text string }

func (l *lastLine) Write(data []byte) (int, error) {
	if trimmed := bytes.TrimSpace(data); len(trimmed) > 0 {
		l.text = string(trimmed[bytes.LastIndexByte(trimmed, '\n')+1:])
	}
	return len(data), nil
}
