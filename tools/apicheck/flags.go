package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

var (
	subcommandLine = regexp.MustCompile(`(?m)^  (\S+)`)
	flagLine       = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)`)
)

// commandFlags lists every subcommand and flag that the program's help shows.
func commandFlags(program string, path ...string) ([]string, error) {
	out, err := exec.Command(program, append(slices.Clone(path), "--help")...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s %v --help: %w", program, path, err)
	}
	name := strings.Join(append([]string{"command: qrlab"}, path...), " ")
	lines := []string{name}
	for _, match := range flagLine.FindAllStringSubmatch(section(string(out), "Flags"), -1) {
		for _, flag := range match[1:] {
			if flag != "" && flag != "-h" && flag != "--help" {
				lines = append(lines, name+" "+flag)
			}
		}
	}
	for _, match := range subcommandLine.FindAllStringSubmatch(section(string(out), "Available Commands"), -1) {
		inner, err := commandFlags(program, append(slices.Clone(path), match[1])...)
		if err != nil {
			return nil, err
		}
		lines = append(lines, inner...)
	}
	return lines, nil
}

// section returns the paragraph of a help text under a heading.
func section(help, heading string) string {
	_, text, _ := strings.Cut(help, "\n"+heading+":\n")
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}
