//go:build jupyter

// These tests need Jupyter and Chromium: make test-jupyter.

package notebooks

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/qrlab/qrlab/internal/notebook"
)

func runCommand(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
}

// python is the interpreter that runs Jupyter, which its launcher names.
func python(t *testing.T) string {
	t.Helper()
	launcher, err := exec.LookPath("jupyter")
	if err != nil {
		t.Fatal(err)
	}
	if beside := filepath.Join(filepath.Dir(launcher), "python3"); exec.Command(beside, "--version").Run() == nil {
		return beside
	}
	return "python3"
}

func TestNotebooksPassValidation(t *testing.T) {
	const script = `
import json, sys, warnings, nbformat
warnings.simplefilter("error")
for path in sys.argv[1:]:
    print(path, flush=True)
    nbformat.validate(json.load(open(path, encoding="utf-8")))`
	executed, _ := filepath.Glob("../build/notebooks/*.ipynb") // what `make notebooks` saved, if it has run
	runCommand(t, python(t), append(append([]string{"-c", script}, coursePaths(t)...), executed...)...)
}

func TestTourRunsUnderJupyter(t *testing.T) {
	folder := t.TempDir()
	runCommand(t, "jupyter", "nbconvert", "--to", "notebook", "--execute", "--output-dir", folder, "00_tour.ipynb")
	n := read(t, filepath.Join(folder, "00_tour.ipynb"))
	for _, cell := range n.Cells {
		for _, output := range cell.Outputs {
			if output.Stream == "stderr" && strings.Contains(string(output.Text), "exit status") {
				t.Errorf("cell %s failed: %s", cell.Count, output.Text)
			}
		}
	}
	if pictures, err := n.Pictures(); err != nil || len(pictures) < 2 {
		t.Errorf("the tour drew %d pictures (%v)", len(pictures), err)
	}
}

func TestSiteLinksItsPages(t *testing.T) {
	folder := t.TempDir()
	runCommand(t, "bash", "jupyter.sh", "site", folder)
	for _, path := range coursePaths(t) {
		page := filepath.Join(folder, strings.TrimSuffix(path, ".ipynb")+".html")
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`<a href="([^":#]+)[#"]`).FindAllSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s links to %s, which is missing", path, link[1])
			}
		}
	}
}

// startLab starts JupyterLab as `make lab` does, on a folder that holds a copy
// of the notebook without outputs, and returns its address and token.
func startLab(t *testing.T, name string) (address, token string) {
	t.Helper()
	folder, n := t.TempDir(), read(t, name)
	root, _ := filepath.Abs("..")
	for i := range n.Cells {
		if cell := &n.Cells[i]; cell.IsCode() {
			cell.Outputs = []notebook.Output{}
			cell.Source = notebook.Text(strings.Replace(string(cell.Source), "$GONB_DIR/..", root, 1))
		}
	}
	if err := n.Write(filepath.Join(folder, name)); err != nil {
		t.Fatal(err)
	}
	lab := exec.Command("bash", "jupyter.sh", "lab", "--no-browser", "--port=0", "--ServerApp.root_dir="+folder, "--LabApp.expose_app_in_browser=True",
		"--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	lab.Env = append(os.Environ(), "JUPYTER_CONFIG_DIR="+t.TempDir(), "JUPYTER_DATA_DIR="+t.TempDir(), "TMPDIR="+t.TempDir())
	log, err := lab.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	start(t, lab)
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if found := regexp.MustCompile(`(http://127\.0\.0\.1:[1-9]\d*)/\S*\?token=([0-9a-f]+)`).FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return found[1], found[2]
		}
	}
	t.Fatalf("JupyterLab did not start:\n%s", strings.Join(said, "\n"))
	return "", ""
}

func TestExplorerWidgetsRedrawInABrowser(t *testing.T) {
	address, token := startLab(t, "10_explorer.ipynb")
	refused, err := http.Get(address + "/api/contents")
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); { // it gives its address before it listens
		time.Sleep(200 * time.Millisecond)
		refused, err = http.Get(address + "/api/contents")
	}
	if err != nil || refused.StatusCode != http.StatusForbidden {
		t.Fatalf("without its token JupyterLab must refuse: %v, %v", refused, err)
	}
	refused.Body.Close()

	b := openBrowser(t, address+"/lab/tree/10_explorer.ipynb?token="+token)
	const kernel = `jupyterapp.shell.currentWidget.sessionContext.session.kernel`
	b.await(kernel + `.connectionStatus == "connected"`)
	b.evaluate(`void jupyterapp.commands.execute("notebook:run-all-cells")`)

	const pictures = `[...document.querySelector("#explorer-shape").closest(".jp-OutputArea").querySelectorAll("img")].map(i => i.src)`
	shows := func(words string) string {
		return fmt.Sprintf(`document.querySelector("#explorer-status").innerText.includes(%q) && %s.length == 3`, words, pictures)
	}
	b.await(shows("precision tf32"))
	for _, choice := range [][3]string{
		{"precision", "bf16x3", "precision bf16x3"}, {"family", "rowscale", "rowscale"}, {"variant", "two-level", "two-level"}, {"shape", "4×256×256", "4×256×256"},
	} {
		b.evaluate(`window.before = ` + pictures)
		b.evaluate(fmt.Sprintf(`{
			const menu = document.querySelector("#explorer-%s")
			menu.selectedIndex = [...menu.options].findIndex(option => option.text == %q)
			menu.dispatchEvent(new Event("change"))
		}`, choice[0], choice[1]))
		b.await(shows(choice[2]) + " && " + pictures + `.every((picture, i) => picture != before[i])`)
	}
	b.photograph("explorer")
	b.evaluate(`document.querySelector("#explorer-done").click()`)
	b.await(kernel + `.status == "idle"`)
}
