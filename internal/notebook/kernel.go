package notebook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-zeromq/zmq4"
)

// With the ipc transport a port is only the suffix of a socket's file name.
const (
	shellPort = iota + 1
	broadcastPort
	stdinPort
	controlPort
	heartbeatPort
)

const (
	startTimeout = time.Minute
	pollInterval = 25 * time.Millisecond
)

// kernel is a GoNB process and the connection to it. Its sockets, its log and
// the cells' temporary files are all in one private folder.
type kernel struct {
	folder   string
	session  session
	process  *exec.Cmd
	shell    zmq4.Socket
	messages chan message

	alive   context.Context // ends, with the cause, when the kernel is gone
	end     context.CancelCauseFunc
	reaped  chan struct{}
	sockets []zmq4.Socket
}

// setting is where a kernel's cells run.
type setting struct {
	dir       string   // their working folder
	module    string   // the folder of the qrlab that they import, or empty
	variables []string // added to their environment
}

// startKernel starts GoNB and waits until it answers.
func startKernel(ctx context.Context, tools Tools, where setting) (*kernel, error) {
	folder, err := os.MkdirTemp("", "qrlab-")
	if err != nil {
		return nil, err
	}
	k := &kernel{folder: folder, session: newSession(), messages: make(chan message), reaped: make(chan struct{})}
	k.alive, k.end = context.WithCancelCause(context.Background())
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("it does not answer"))
	defer cancel()
	if err = k.launch(tools, where); err == nil {
		err = k.connect(ctx)
	}
	if err != nil {
		k.close()
		return nil, fmt.Errorf("starting the GoNB kernel: %w", err)
	}
	return k, nil
}

func (k *kernel) launch(tools Tools, where setting) error {
	connection, err := json.Marshal(map[string]any{
		"transport": "ipc", "ip": filepath.Join(k.folder, "s"), "signature_scheme": "hmac-sha256", "key": k.session.key,
		"shell_port": shellPort, "iopub_port": broadcastPort, "stdin_port": stdinPort, "control_port": controlPort, "hb_port": heartbeatPort,
	})
	if err != nil {
		return err
	}
	file := filepath.Join(k.folder, "kernel-0.json")
	if err := os.WriteFile(file, connection, 0o600); err != nil {
		return err
	}
	var logged lastLine
	process := exec.Command(tools.Kernel, "--kernel", file, "--raw_error", "--go_work="+where.module)
	process.Dir, process.Stderr = where.dir, &logged
	process.Env = slices.Concat(Environment(), where.variables, []string{"PATH=" + tools.path(), "TMPDIR=" + k.folder, HeadlessVariable + "=1"})
	process.WaitDelay = time.Second
	leadGroup(process)
	if err := process.Start(); err != nil {
		return err
	}
	k.process = process
	go func() {
		defer close(k.reaped)
		_ = process.Wait() // the state, below, says the same
		k.end(fmt.Errorf("the kernel ended (%s): %s", process.ProcessState, logged.text))
	}()
	return nil
}

// connect dials the kernel. A subscription takes effect some time after it is
// made, so it asks for the kernel's name until it hears an answer broadcast.
func (k *kernel) connect(ctx context.Context) error {
	quiet := zmq4.WithLogger(log.New(io.Discard, "", 0))
	k.shell = zmq4.NewDealer(k.alive, quiet, zmq4.WithID(zmq4.SocketIdentity(k.session.id)))
	broadcast := zmq4.NewSub(k.alive, quiet)
	k.sockets = []zmq4.Socket{k.shell, broadcast}
	address := func(port int) string { return fmt.Sprintf("%s-%d", filepath.Join(k.folder, "s"), port) }

	for { // the heartbeat's socket is the last that the kernel opens
		if _, err := os.Stat(address(heartbeatPort)); err == nil {
			break
		}
		if _, err := k.next(ctx, time.After(pollInterval)); err != nil {
			return err
		}
	}
	err := errors.Join(k.shell.Dial("ipc://"+address(shellPort)), broadcast.Dial("ipc://"+address(broadcastPort)),
		broadcast.SetOption(zmq4.OptionSubscribe, ""))
	if err != nil {
		return err
	}
	go k.listen(broadcast)
	go func() { // replies repeat what is broadcast
		for err := error(nil); err == nil; {
			_, err = k.shell.Recv()
		}
	}()
	for {
		if _, err := k.send("kernel_info_request", map[string]any{}); err != nil {
			return err
		}
		if m, err := k.next(ctx, time.After(pollInterval)); m != nil || err != nil {
			return err
		}
	}
}

func (k *kernel) listen(socket zmq4.Socket) {
	for {
		received, err := socket.Recv()
		if err != nil {
			select { // a kernel that has died gives the better reason
			case <-k.alive.Done():
			case <-time.After(2 * time.Second):
				k.end(fmt.Errorf("lost the connection to the kernel: %w", err))
			}
			return
		}
		m, err := k.session.parse(received.Frames)
		if err != nil {
			k.end(err)
			return
		}
		select {
		case k.messages <- m:
		case <-k.alive.Done():
			return
		}
	}
}

func (k *kernel) send(kind string, body map[string]any) (id string, err error) {
	id, frames, err := k.session.request(kind, body)
	if err != nil {
		return "", err
	}
	return id, k.shell.SendMulti(zmq4.NewMsgFrom(frames...))
}

// next waits for a broadcast message. It returns nil if the timer fires first.
func (k *kernel) next(ctx context.Context, timer <-chan time.Time) (*message, error) {
	select {
	case m := <-k.messages:
		return &m, nil
	case <-timer:
		return nil, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-k.alive.Done():
		return nil, context.Cause(k.alive)
	}
}

// execute runs a cell, and passes on its messages until the kernel is idle again.
func (k *kernel) execute(ctx context.Context, code string, handle func(message)) error {
	id, err := k.send("execute_request", map[string]any{"code": code, "silent": false, "store_history": true, "allow_stdin": false})
	if err != nil {
		return err
	}
	for {
		m, err := k.next(ctx, nil)
		switch {
		case err != nil:
			return err
		case m.Parent != id:
		case m.Content.State == "idle":
			return nil
		default:
			handle(*m)
		}
	}
}

// close ends the kernel with whatever it started, and removes its folder.
func (k *kernel) close() {
	k.end(errors.New("the kernel was closed"))
	for _, socket := range k.sockets {
		_ = socket.Close() // nothing is waiting to be sent
	}
	if k.process != nil {
		killGroup(k.process)
		<-k.reaped
	}
	_ = os.RemoveAll(k.folder) // a leftover in the temporary folder is harmless
}
