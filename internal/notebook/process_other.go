//go:build !unix

package notebook

import "os/exec"

// GoNB needs a Unix system. These let the rest of the command build elsewhere.

func leadGroup(*exec.Cmd) {}

func killGroup(command *exec.Cmd) { _ = command.Process.Kill() }
