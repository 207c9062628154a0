//go:build jupyter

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

// startLab starts JupyterLab as `make lab` does, with another top folder, and
// returns its address and token.
func startLab(t *testing.T, folder string) (address, token string) {
	t.Helper()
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

func expectRefusalWithoutToken(t *testing.T, address string) {
	t.Helper()
	refused, err := http.Get(address + "/api/contents")
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); { // it gives its address before it listens
		time.Sleep(200 * time.Millisecond)
		refused, err = http.Get(address + "/api/contents")
	}
	if err != nil || refused.StatusCode != http.StatusForbidden {
		t.Fatalf("without its token JupyterLab must refuse: %v, %v", refused, err)
	}
	refused.Body.Close()
}

// What a script needs to reach the open notebook.
const (
	panel     = `jupyterapp.shell.currentWidget`
	kernel    = panel + `.sessionContext.session.kernel`
	connected = kernel + `.connectionStatus == "connected"`
	form      = `document.querySelector(".qrlab-form")`
	formAlive = `!` + form + `.querySelector("fieldset").disabled`
	formDead  = form + `.querySelector("fieldset").disabled && ` + form + `.innerText.includes("no kernel")`
	pictures  = `[...` + form + `.closest(".jp-OutputArea").querySelectorAll("img")].filter(i => i.checkVisibility())`
)

// finish waits for a promise.
func (b *browser) finish(promise string) {
	b.t.Helper()
	b.evaluate(`window.finished = false; void ` + promise + `.then(() => window.finished = true)`)
	b.await(`finished`)
}

func (b *browser) runAll() {
	b.t.Helper()
	b.finish(`jupyterapp.commands.execute("notebook:run-all-cells")`)
}

// set changes a control of the explorer. A box is ticked or cleared.
func (b *browser) set(name, value string) {
	b.t.Helper()
	b.evaluate(fmt.Sprintf(`{
		const box = %[1]s.querySelector('[type=checkbox][value=%[3]q]'), control = %[1]s.querySelector('[name=%[2]q]')
		if (box) { box.click() } else { control.value = %[3]q; control.dispatchEvent(new Event("change", {bubbles: true})) }
	}`, form, name, value))
}

// awaitView waits for the four pictures, the last of which has these words in its title.
func (b *browser) awaitView(words string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`%[1]s.length == 4 && %[1]s[3].alt.includes(%[2]q) && !%[3]s.innerText.includes("Working")`, pictures, words, form))
}

func (b *browser) reload() {
	b.t.Helper()
	b.finish(panel + `.context.save()`)
	b.evaluate(`window.stale = true`)
	b.call("Page.reload", map[string]any{}, nil)
	b.await(`!window.stale && ` + connected)
}

func TestInABrowser(t *testing.T) {
	folder, explorer := t.TempDir(), read(t, "10_explorer.ipynb")
	for i := range explorer.Cells {
		if cell := &explorer.Cells[i]; cell.IsCode() {
			cell.Outputs = []notebook.Output{}
		}
	}
	if err := explorer.Write(filepath.Join(folder, "explorer.ipynb")); err != nil {
		t.Fatal(err)
	}
	address, token := startLab(t, folder)
	expectRefusalWithoutToken(t, address)
	b := openBrowser(t, address+"/lab/tree/explorer.ipynb?token="+token)
	b.await(connected)

	t.Run("the explorer", func(t *testing.T) {
		b.t = t
		b.runAll()
		b.await(formAlive + " && " + pictures + ".length == 4")
		for _, choice := range [][2]string{{"m", "77"}, {"n", "45"}, {"family", "rowscale"}, {"variant", "two-level"}, {"precisions", "fp16"}} {
			b.set(choice[0], choice[1])
		}
		b.awaitView("8×77×45, rowscale, two-level")
		b.await(form + `.innerText.includes('"fp16"')`)
		b.photograph("explorer")
		b.set("m", "4000000000")
		b.await(form + `.innerText.includes("this machine can hold") && ` + pictures + ".length == 0")
	})
	t.Run("the explorer after a reload", func(t *testing.T) {
		b.t = t
		b.reload()
		b.await(formAlive)
		b.set("n", "20")
		b.awaitView("8×128×20")
		b.runAll()
		b.await(formAlive + " && " + form + `.querySelector("[name=n]").value == "128"`)
	})
	t.Run("the explorer without its kernel", func(t *testing.T) {
		b.t = t
		b.finish(panel + `.sessionContext.restartKernel()`)
		b.await(formDead)
		b.photograph("dead")
	})
	t.Run("a new notebook in the top folder", func(t *testing.T) {
		b.t = t
		const cell = `import "github.com/qrlab/qrlab/qrlib"
import "github.com/qrlab/qrlab/plots"
` + "%%" + `
ctx := context.Background()
a, _ := qrlib.WrapBatch([]float64{3, 1, 4, 2, 1, 1, 1, 1}, 2, 2, 2)
f, _ := qrlib.Factor(ctx, a, qrlib.WithPivoting())
x, _ := f.Solve(ctx, a)
s, _ := qrlib.Describe[float32]("h100", qrlib.Shape{Batch: 1, M: 96, N: 96}, qrlib.WithVariant(qrlib.CompactWY))
plots.Show(a, f, x, s)`
		b.finish(`jupyterapp.commands.execute("notebook:create-new", {cwd: "", kernelName: "gonb"})`)
		b.await(panel + `.context.path == "Untitled.ipynb" && ` + connected)
		b.evaluate(fmt.Sprintf(`%s.content.model.cells.get(0).sharedModel.setSource(%q)`, panel, cell))
		b.runAll()
		b.await(`[...` + panel + `.node.querySelectorAll("td")].some(cell => cell.innerText == "-2.2") && ` + panel + `.node.querySelectorAll(".jp-OutputArea img").length == 1`)
		b.photograph("new")
	})
}
