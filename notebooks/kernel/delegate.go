package kernel

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/qrlab/qrlab/notebooks/exercise"
)

// answerVariable makes a program that imports this package a worker: it reads a
// job from standard input, and writes it, done, to the file that is named.
const answerVariable = "QRLAB_KERNEL_ANSWER"

// job is what goes to a worker, and comes back with the results.
type job struct {
	Ordinal       int
	Source, Entry string
	Calls         []Call
	Timed         bool

	Times   []time.Duration
	Failure string
	// Refused tells that the failure is the compiler's.
	Refused bool
}

func init() {
	gob.Register(Zeros(0))
	gob.Register(Panel{})
	if path := os.Getenv(answerVariable); path != "" {
		serve(path)
	}
}

// delegate has a worker do the job.
func (m Machine) delegate(ctx context.Context, j job) (done job, err error) {
	var request, said bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(j); err != nil {
		return done, fmt.Errorf("an argument cannot go to a kernel: %w", err)
	}
	answer, err := os.CreateTemp("", "qrlab-kernel-")
	if err != nil {
		return done, err
	}
	defer os.Remove(answer.Name())
	defer answer.Close()
	worker, err := m.worker(ctx)
	if err != nil {
		return done, err
	}
	worker.Env = append(os.Environ(), answerVariable+"="+answer.Name())
	if m.Simulated() {
		worker.Env = append(worker.Env, "CUDASIM_ORDER="+m.order)
	}
	worker.Stdin, worker.Stdout, worker.Stderr = &request, os.Stdout, &said // a kernel may call printf
	if err = worker.Run(); err == nil {
		err = gob.NewDecoder(answer).Decode(&done)
	}
	if err == nil && done.Failure == "" {
		return done, nil
	}
	return done, m.explain(err, done, said.String())
}

func (m Machine) worker(ctx context.Context) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil || !m.Simulated() {
		return exec.CommandContext(ctx, program), err
	}
	if runtime.GOOS != "linux" || !cpu.X86.HasAVX2 {
		return nil, fmt.Errorf("%w: the simulator needs Linux on x86-64 with AVX2", exercise.ErrCannotCheck)
	}
	_, thisFile, _, _ := runtime.Caller(0)
	script := filepath.Join(filepath.Dir(thisFile), "../../tools/cudasim/run")
	if _, err := os.Stat(script); err != nil {
		return nil, fmt.Errorf("%w: the simulator's sources are not where this program was built: %w", exercise.ErrCannotCheck, err)
	}
	return exec.CommandContext(ctx, "bash", script, program), nil
}

const buildingNotice = "cudasim: building the simulator\n"

// explain tells a fault of the kernel from one of the machine. The tools are
// looked for only now, since a simulator that has all it needs in its cache runs without them.
func (m Machine) explain(exit error, done job, said string) error {
	building := strings.HasPrefix(said, buildingNotice)
	said = strings.TrimSpace(strings.TrimPrefix(said, buildingNotice))
	if m.Simulated() {
		for _, tool := range []string{"g++", "perl", "bash", "flock"} {
			if _, err := exec.LookPath(tool); err != nil {
				return fmt.Errorf("%w: the simulator needs %s, which is not on the PATH", exercise.ErrCannotCheck, tool)
			}
		}
		if exit != nil && building {
			return fmt.Errorf("%w: the simulator, which needs g++ 12 or later, did not build:\n%.600s", exercise.ErrCannotCheck, said)
		}
	}
	switch {
	case exit != nil:
		return fmt.Errorf("the run ended with %w\n%.2000s", exit, said)
	case done.Refused:
		_, log, _ := strings.Cut(done.Failure, "\n") // the first line has only the compiler's options
		return fmt.Errorf("%w:\n%s", ErrCompile, strings.TrimSpace(log))
	case said != "": // the simulator names the thread and the line, which the driver's code does not
		return errors.New(said)
	}
	return errors.New(done.Failure)
}
