package plots

import (
	"embed"
	"fmt"
	"strings"
	"time"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

//go:embed data
var data embed.FS

// recordedMark ends the device's name in a recorded result, so that it stays
// with the record however that is selected, merged, tabulated or saved.
const recordedMark = " (recorded)"

// Recordings lists the names that [Recorded] takes.
func Recordings() []string {
	var names []string
	files, _ := data.ReadDir("data") // it is embedded
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".jsonl"); ok {
			names = append(names, name)
		}
	}
	return names
}

// Recorded returns a sweep that was run on a GPU and is stored in this package,
// for readers who have none. Every chart and table of it says that it is
// recorded, and on which card.
func Recorded(name string) ([]sweep.Record, error) {
	file, err := data.Open("data/" + name + ".jsonl")
	if err != nil {
		return nil, fmt.Errorf("no sweep named %q is recorded; there are: %s", name, strings.Join(Recordings(), ", "))
	}
	defer file.Close()
	records, err := sweep.Read(file)
	for i := range records {
		records[i].Device += recordedMark
	}
	return records, err
}

// provenance says where records come from, and whether any is recorded.
func provenance(records []sweep.Record) (sentence string, stored bool) {
	var live, kept []string
	var latest time.Time
	for _, r := range records {
		if name, ok := strings.CutSuffix(r.Device, recordedMark); ok {
			kept = appendNew(kept, name)
			if r.Time.After(latest) {
				latest = r.Time
			}
		} else if r.Device != "" {
			live = appendNew(live, r.Device)
		}
	}
	sentence = when(len(live) > 0, "Measured on "+strings.Join(live, " and ")+". ") +
		when(len(kept) > 0, "Recorded on "+strings.Join(kept, " and ")+when(!latest.IsZero(), latest.Format(", 2 January 2006"))+"; not measured in this run.")
	if unknown := distinct(records, func(r sweep.Record) string { return when(r.Device == "", r.Implementation) }); len(unknown) > 0 {
		sentence = strings.TrimSpace(sentence) + " No device is given for " + some(unknown) + "."
	}
	return strings.TrimSpace(sentence), len(kept) > 0
}
