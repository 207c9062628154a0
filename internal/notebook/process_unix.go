//go:build unix

package notebook

import (
	"os/exec"
	"syscall"
)

// leadGroup gives the command a process group, which its children join.
func leadGroup(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// killGroup ends the command and its children, unless they have ended already.
func killGroup(command *exec.Cmd) { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
