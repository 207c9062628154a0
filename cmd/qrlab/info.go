package main

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
)

func init() { register(newInfoCommand) }

func newInfoCommand() *cobra.Command {
	var text textFlags
	cmd := &cobra.Command{
		Use:   "info [FILE...]",
		Short: "List devices, libraries, variants and precisions, or what a file holds",
		Example: `  qrlab info
  qrlab info --device cuda
  qrlab info model.safetensors`,
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) > 0 {
				return showFiles(cmd, &text, names)
			}
			return showSystem(cmd)
		},
	}
	text.add(cmd)
	return cmd
}

// systemInfo is the output of --json.
type systemInfo struct {
	Version    string          `json:"version"`
	Device     string          `json:"device"`
	Reason     string          `json:"reason"`
	Devices    []deviceInfo    `json:"devices"`
	Libraries  []libraryInfo   `json:"libraries"`
	Variants   []variantInfo   `json:"variants"`
	Precisions []precisionInfo `json:"precisions"`
	Targets    []string        `json:"targets"`
}

type deviceInfo struct {
	Device string `json:"device"`
	Name   string `json:"name"`
	// Problem is why a trial factorization failed on the device.
	Problem string `json:"problem,omitempty"`
}

type libraryInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Problem string `json:"problem,omitempty"`
}

type variantInfo struct {
	Name    qrlib.Variant `json:"name"`
	CPU     bool          `json:"cpu"`
	Idea    string        `json:"idea"`
	Limits  string        `json:"limits"`
	Sources []string      `json:"sources"`
}

type precisionInfo struct {
	Name qrlib.Precision `json:"name"`
	Idea string          `json:"idea"`
}

func showSystem(cmd *cobra.Command) error {
	chosen, err := qrlib.OpenDevice(deviceName(cmd))
	if err != nil {
		return err
	}
	info := systemInfo{Version: version(), Device: chosen.String(), Reason: chosen.Reason(), Targets: qrlib.Targets()}
	var unusable error // of the chosen device
	for _, d := range qrlib.Devices() {
		listed := deviceInfo{Device: d.String(), Name: d.Name()}
		if err := tryDevice(cmd.Context(), d); err != nil {
			listed.Problem = err.Error()
			if listed.Device == info.Device {
				unusable = fmt.Errorf("%s is not usable: %w", d, err)
			}
		}
		info.Devices = append(info.Devices, listed)
	}
	for _, l := range chosen.Libraries() {
		info.Libraries = append(info.Libraries, libraryInfo{l.Name, l.Version, l.Problem})
	}
	for _, v := range qrlib.Variants() {
		info.Variants = append(info.Variants, variantInfo{v.Name, v.CPU, v.Idea, v.Limits, v.Sources})
	}
	for _, p := range qrlib.Precisions() {
		info.Precisions = append(info.Precisions, precisionInfo{p.Name, p.Idea})
	}
	if wantsJSON(cmd) {
		return cmp.Or(printJSON(cmd, info), unusable)
	}
	return cmp.Or(info.print(cmd), unusable)
}

func (info systemInfo) print(cmd *cobra.Command) error {
	table := newTable(cmd)
	fmt.Fprintf(table, "qrlab %s\n\nDevices\n", info.Version)
	for _, d := range info.Devices {
		outcome := "passed a trial factorization"
		if d.Problem != "" {
			reason, _, _ := strings.Cut(d.Problem, "\n") // a compiler's log follows
			outcome = "NOT USABLE: " + reason
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", d.Device, d.Name, outcome)
	}
	fmt.Fprintf(table, "  Using %s: %s\n", info.Device, wrap(info.Reason, 84, "\n    "))
	fmt.Fprintln(table, "\nLibraries")
	for _, l := range info.Libraries {
		fmt.Fprintf(table, "  %s\t%s%s\n", l.Name, l.Version, l.Problem)
	}
	fmt.Fprintln(table, "\nVariants")
	for _, v := range info.Variants {
		where := "GPU"
		if v.CPU {
			where = "CPU, GPU"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", v.Name, where, wrap(v.Idea+" Limits: "+v.Limits, 70, "\n\t\t"))
	}
	fmt.Fprintln(table, "\nPrecisions")
	for _, p := range info.Precisions {
		fmt.Fprintf(table, "  %s\t%s\n", p.Name, p.Idea)
	}
	fmt.Fprintf(table, "\nTargets to plan for, and the GPUs also to compile for: %s\n", strings.Join(info.Targets, ", "))
	return table.Flush()
}

// wrap breaks text between words, into lines of about width characters.
func wrap(text string, width int, newline string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, newline)
}
