package main

import (
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// firstSession is each entry of a first session, and what it must print.
var firstSession = [][2]string{
	{"a := must(qrlib.WrapBatch([]float64{3, 1, 0, 2}, 1, 2, 2))", ""},
	{"a.Set(0, 1, 0, 4)", ""},
	{"f := must(qrlib.Factor(ctx, a))", ""},
	{"f.R()", "[-5 -2.2]\n[ 0  0.4]\n"},
	{"f.Rr()", "f.Rr undefined (type *qrlib.Factorization[float64] has no field or method Rr)\n"},
	{`plots.HeatMap("R", plots.MatrixOf("R", f.R(), 0))`, "Chart: R\nSaved as CHARTS/chart-2.png\n"},
}

// promptProcess prepares a prompt whose folder of charts holds one already.
func promptProcess(t *testing.T) (cmd *exec.Cmd, charts string) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the prompt needs Go:", err)
	}
	charts = filepath.Dir(textFile(t, "chart-1.png", "earlier"))
	cmd = process(t, "", "repl", "-o", charts)
	cmd.Env = append(cmd.Env, "QRLAB_CACHE="+t.TempDir(), "TERM=xterm")
	return cmd, charts
}

func expectSecondChart(t *testing.T, charts string) {
	t.Helper()
	if earlier, _ := os.ReadFile(filepath.Join(charts, "chart-1.png")); string(earlier) != "earlier" {
		t.Errorf("the earlier chart holds %.20q", earlier)
	}
	file, err := os.Open(filepath.Join(charts, "chart-2.png"))
	check(t, err)
	defer file.Close()
	_, err = png.Decode(file)
	check(t, err)
}

func TestPromptThroughAPipe(t *testing.T) {
	cmd, charts := promptProcess(t)
	var script, want string
	for _, step := range firstSession {
		script, want = script+step[0]+"\n", want+strings.ReplaceAll(step[1], "CHARTS", charts)
	}
	cmd.Stdin = strings.NewReader(script)
	got, _ := cmd.CombinedOutput()
	if want += "qrlab: 1 entry failed\n"; string(got) != want || cmd.ProcessState.ExitCode() != exitFailed {
		t.Errorf("%v after\n%s\nwant\n%s", cmd.ProcessState, got, want)
	}
	expectSecondChart(t, charts)
}

// keyboard is the user's side of a pseudo-terminal.
type keyboard struct {
	t      *testing.T
	file   *os.File
	unread string
}

func startOnTerminal(t *testing.T, cmd *exec.Cmd) *keyboard {
	descriptor, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skipf("there is no pseudo-terminal: %v", err)
	}
	k := &keyboard{t: t, file: os.NewFile(uintptr(descriptor), "terminal")}
	t.Cleanup(func() { k.file.Close() })
	check(t, unix.IoctlSetPointerInt(descriptor, unix.TIOCSPTLCK, 0))
	check(t, unix.IoctlSetWinsize(descriptor, unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 200}))
	number, err := unix.IoctlGetUint32(descriptor, unix.TIOCGPTN)
	check(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	defer terminal.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its kernel
	check(t, cmd.Start())
	k.press("", ">>> ")
	return k
}

// press types keys, and reads the screen up to the wanted text.
func (k *keyboard) press(keys, want string) {
	k.t.Helper()
	_, err := k.file.WriteString(keys)
	check(k.t, err)
	check(k.t, k.file.SetReadDeadline(time.Now().Add(5*time.Minute)))
	for chunk := make([]byte, 4096); !strings.Contains(k.unread, want); {
		n, err := k.file.Read(chunk)
		if err != nil {
			k.t.Fatalf("after %q the screen lacks %q (%v):\n%q", keys, want, err, k.unread)
		}
		k.unread += strings.ReplaceAll(string(chunk[:n]), "\r", "")
	}
	_, k.unread, _ = strings.Cut(k.unread, want)
}

func TestPromptThroughATerminal(t *testing.T) {
	const up, left, interrupt, end = "\x1b[A", "\x1b[D", "\x03", "\x04"
	cmd, charts := promptProcess(t)
	k := startOnTerminal(t, cmd)
	for _, step := range firstSession {
		k.press(step[0]+"\r", "\n"+strings.ReplaceAll(step[1], "CHARTS", charts)+">>> ")
	}
	expectSecondChart(t, charts)

	k.press("qrlib.Least\t", "qrlib.LeastSquares")
	k.press(interrupt, "^C\n>>> ")
	k.press("f.R().Sha\t\r", "\n1×2×2\n>>> ")
	k.press("for {\r", "\n... ")
	k.press(`a.Set(0, 1, 0, 99); println("running"); time.Sleep(time.Hour) }`+"\r", "\nrunning\n")
	k.press(interrupt, "interrupted\n>>> ")
	k.press("a.At(0, 1, 0)\r", "\n4\n>>> ")
	k.press(up+left+"+1\r", "\n2\n>>> ")
	k.press(end, "")
	check(t, cmd.Wait())

	again := process(t, "", "repl")
	again.Env = cmd.Env
	k = startOnTerminal(t, again)
	k.press(up, "a.At(0, 1, 0+1)")
	k.press(interrupt, "^C\n>>> ")
	k.press(":quit\r", "")
	check(t, again.Wait())
}

func TestPromptRefusesBadUsage(t *testing.T) {
	refuse(t, exitUsage, "no --json", "repl", "--json")
	refuse(t, exitUsage, `unknown device "gpu"`, "repl", "--device", "gpu")
}
