package qrlab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/qrlab/qrlab"

const userProgram = `package main

import (
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
)

func main() {
	a, _ := qrlib.WrapBatch([]float32{3, 1, 4, 2}, 1, 2, 2)
	_, r, err := qrlib.QR(context.Background(), a)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.3f\n", r.Data)
}
`

// TestInstall does what docs/install.md tells a user to do, from a git
// repository made of this working tree.
func TestInstall(t *testing.T) {
	if os.Getenv("QRLAB_TEST_INSTALL") != "1" {
		t.Skip("it builds everything anew; 'make test-install' runs it")
	}
	home := t.TempDir()
	clone := filepath.Join(home, "clone")
	commitWorkingTree(t, clone)
	isolateGo(t, home, clone)

	shell(t, home, "go install "+module+"/cmd/qrlab@main")
	expectOutput(t, shell(t, home, "bin/qrlab --version"), "qrlab version v0.0.0-")
	expectOutput(t, shell(t, home, `printf '3,1\n4,2\n' > a.csv; bin/qrlab factor a.csv --mode r`), "-2.2")

	program := filepath.Join(home, "program")
	must(t, os.Mkdir(program, 0o755))
	must(t, os.WriteFile(filepath.Join(program, "main.go"), []byte(userProgram), 0o644))
	got := shell(t, program, "go mod init example.com/program; go get "+module+"/qrlib@main; go run .")
	expectOutput(t, got, "[-5.000 -2.200 0.000 0.400]")
	for _, heavy := range []string{"gomlx", "gonb", "gonum.org/v1/plot"} {
		if strings.Contains(shell(t, program, "go list -deps ."), heavy) {
			t.Errorf("a program that imports only qrlib links %s", heavy)
		}
	}

	// From here on, the command is all that is left of the module.
	must(t, os.RemoveAll(clone))
	shell(t, home, "rm -rf modules/cache/vcs modules/cache/download/github.com/qrlab modules/github.com/qrlab")
	got = shell(t, home, `printf 'a := qrlib.NewBatch[float32](1, 2, 3)\na.Shape\n' | QRLAB_CACHE=cache bin/qrlab repl`)
	expectOutput(t, got, "1×2×3")
	shell(t, home, "bin/qrlab notebook init course")
	shell(t, home, "bin/qrlab notebook run course/notebooks/00_tour.ipynb -o results")
	executed, err := os.ReadFile(filepath.Join(home, "results", "00_tour.ipynb"))
	must(t, err)
	expectOutput(t, string(executed), "image/png")
}

func commitWorkingTree(t *testing.T, clone string) {
	for name := range strings.SplitSeq(shell(t, ".", "git ls-files -z --cached --others --exclude-standard"), "\x00") {
		if content, err := os.ReadFile(name); err == nil { // a file may be deleted but not yet committed
			must(t, writeSource(filepath.Join(clone, name), content))
		}
	}
	shell(t, clone, `git init -q -b main; git add -A
		git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -q -m test`)
}

// isolateGo points the module's path at the clone, and keeps what is fetched from
// it out of the user's module cache, which serves the dependencies.
func isolateGo(t *testing.T, home, clone string) {
	outer := strings.Fields(shell(t, ".", "go env GOPROXY"))[0]
	cache := strings.TrimSpace(shell(t, ".", "go env GOMODCACHE"))
	for name, value := range map[string]string{
		"GIT_CONFIG_COUNT":   "1",
		"GIT_CONFIG_KEY_0":   "url.file://" + clone + ".insteadOf",
		"GIT_CONFIG_VALUE_0": "https://" + module,
		"GOPRIVATE":          module,
		"GOPROXY":            "file://" + cache + "/cache/download," + outer,
		"GOSUMDB":            "off",
		"GOMODCACHE":         filepath.Join(home, "modules"),
		"GOBIN":              filepath.Join(home, "bin"),
		"GOFLAGS":            "-modcacherw",
		"GOWORK":             "",
	} {
		t.Setenv(name, value)
	}
}

// shell runs a script in dir, stops the test if it fails, and returns its standard output.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, stderr.String())
	}
	return string(out)
}

func expectOutput(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("the output lacks %q:\n%.1000s", want, got)
	}
}
