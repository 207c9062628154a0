package plots

import "github.com/qrlab/qrlab/qrlib/sweep"

// Chart is one kind of picture of records.
type Chart struct {
	Name string
	Draw func([]sweep.Record) *Figure
}

// Charts lists the pictures that can be made from records alone.
func Charts() []Chart {
	return []Chart{
		{"runtime", Runtime}, {"errors", Errors}, {"tradeoff", Tradeoff}, {"ladder", Ladder},
		{"speedup", Speedup}, {"roofline", Roofline}, {"timeline", Timeline},
		{"time-by-size", TimeBySize}, {"rate-by-size", RateBySize}, {"error-by-size", ErrorBySize},
	}
}
