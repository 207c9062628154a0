//go:build jupyter

package notebooks

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// browser drives one page of headless Chromium, by the DevTools protocol over pipes.
type browser struct {
	t       *testing.T
	send    *os.File
	receive *bufio.Reader
	session string
	calls   int
}

// start runs a command until the test ends, and then ends it with its children.
func start(t *testing.T, command *exec.Cmd) {
	t.Helper()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		kill := func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
		defer time.AfterFunc(20*time.Second, kill).Stop()
		_ = command.Wait()
		kill()
	})
}

func openBrowser(t *testing.T, url string) *browser {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("install Chromium, or name it in CHROMIUM: %v", err)
	}
	command := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1300,4200", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 { // Chromium's sandbox refuses to start as root
		command.Args = append(command.Args, "--no-sandbox")
	}
	commands, send, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	receive, answers, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	command.ExtraFiles = []*os.File{commands, answers}
	start(t, command)
	commands.Close()
	answers.Close()

	b := &browser{t: t, send: send, receive: bufio.NewReader(receive)}
	var page struct{ TargetID, SessionID string }
	b.call("Target.createTarget", map[string]any{"url": url}, &page)
	b.call("Target.attachToTarget", map[string]any{"targetId": page.TargetID, "flatten": true}, &page)
	b.session = page.SessionID
	return b
}

// call leaves the result alone if the browser refuses, as it does while a page loads.
func (b *browser) call(method string, parameters map[string]any, result any) {
	b.t.Helper()
	b.calls++
	request := map[string]any{"id": b.calls, "method": method, "params": parameters}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, _ := json.Marshal(request)
	if _, err := b.send.Write(append(text, 0)); err != nil {
		b.t.Fatal(err)
	}
	for {
		text, err := b.receive.ReadBytes(0)
		if err != nil {
			b.t.Fatalf("%s: Chromium has gone: %v", method, err)
		}
		answer := struct {
			ID     int
			Result any
		}{Result: result}
		if json.Unmarshal(text[:len(text)-1], &answer) == nil && answer.ID == b.calls {
			return
		}
	}
}

// evaluate returns the value of a script, which is nil if it throws.
func (b *browser) evaluate(script string) any {
	b.t.Helper()
	var answer struct{ Result struct{ Value any } }
	b.call("Runtime.evaluate", map[string]any{"expression": script, "returnByValue": true}, &answer)
	return answer.Result.Value
}

// await waits until a script gives true.
func (b *browser) await(script string) {
	b.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); b.evaluate(script) != true; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.photograph("failure")
			b.t.Fatalf("never true: %s\nThe page reads:\n%v", script, b.evaluate("document.body.innerText"))
		}
	}
}

// photograph saves the page into the folder that QRLAB_SCREENSHOTS names, if any.
func (b *browser) photograph(name string) {
	b.t.Helper()
	if folder := os.Getenv("QRLAB_SCREENSHOTS"); folder != "" {
		var picture struct{ Data []byte }
		b.call("Page.captureScreenshot", map[string]any{}, &picture)
		if err := os.WriteFile(folder+"/"+name+".png", picture.Data, 0o644); err != nil {
			b.t.Error(err)
		}
	}
}
