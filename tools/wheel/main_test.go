package main

import "testing"

func TestPythonVersion(t *testing.T) {
	for described, want := range map[string]string{
		"":                        "0",
		"0123456":                 "0+g0123456",
		"c8b162b-dirty":           "0+gc8b162b.dirty",
		"v1.2.0":                  "1.2.0",
		"v1.2.0-3-gc8b162b-dirty": "1.2.0+3.gc8b162b.dirty",
	} {
		if got := pythonVersion(described); got != want {
			t.Errorf("%q gave %q, want %q", described, got, want)
		}
	}
}
