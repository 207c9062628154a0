package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// gridFlags are the axes of a sweep, which bench and compile take too.
type gridFlags struct {
	suites []string
	axes   sweep.Grid
	card   cardFlags
}

// add adds the flags. A command may know more suites than package sweep does.
func (f *gridFlags) add(cmd *cobra.Command, moreSuites ...string) {
	g, flags, suites := &f.axes, cmd.Flags(), append(sweep.Suites(), moreSuites...)
	listFlag(cmd, &f.suites, "suite", "standard cases: "+orList(suites), suites...)
	shapesFlag(cmd, &g.Shapes)
	listFlag(cmd, &g.Families, "family", "input families (default dense)", namesOf(matgen.Families(), func(f matgen.Family) string { return string(f) })...)
	flags.Float64SliceVar(&g.Conds, "cond", nil, "decades of grading of the inputs")
	flags.Uint64Var(&g.Seed, "seed", 0, "choose other random matrices")
	listFlag(cmd, &g.DTypes, "dtype", "float32 or float64", sweep.Float32, sweep.Float64)
	listFlag(cmd, &g.Ops, "op", "factor for H and tau, qr for Q and R, or those of the suite solves: "+commaList(sweep.Ops()[2:]), sweep.Ops()...)
	flags.IntSliceVar(&g.Threads, "threads", nil, "threads of the CPU (default all)")
	listFlag(cmd, &g.Variants, "variant", "algorithms, or all; 'qrlab info' lists them", variantNames()...)
	precisionsFlag(cmd, &g.Precisions, "all, or some of "+commaList(precisionNames()))
	builders := namesOf(qrlib.TBuilders(), func(b qrlib.TBuilder) string { return string(b) })
	listFlag(cmd, &g.Builders, "t-builder", "all, or some of "+commaList(builders), builders...)
	flags.IntSliceVar(&g.Widths, "width", nil, "columns of a panel")
	flags.IntSliceVar(&g.InnerWidths, "inner-width", nil, "columns of an inner panel or leaf")
	flags.StringVar(&g.Filter, "filter", "", filterUsage)
	f.card.add(cmd)
}

func (f *gridFlags) options() []qrlib.Option { return f.card.options() }

// caseGroup is the cases of one suite, or of --shape.
type caseGroup struct {
	name  string
	cases []sweep.Case
}

// groups spans each suite with the flags, and then the shapes.
func (f *gridFlags) groups(peers []string) ([]caseGroup, error) {
	var groups []caseGroup
	for _, name := range f.suites {
		g, err := sweep.Suite(name)
		if err != nil {
			return nil, err
		}
		groups = append(groups, caseGroup{name, f.span(g, peers)})
	}
	groups = append(groups, caseGroup{"", f.span(sweep.Grid{Shapes: f.axes.Shapes}, peers)})
	if groups = slices.DeleteFunc(groups, func(g caseGroup) bool { return len(g.cases) == 0 }); len(groups) == 0 {
		return nil, usagef("no case has the words %q; try words such as 640x512x512, n=32, mixed or fast", f.axes.Filter)
	}
	return groups, nil
}

// span lists the cases of a grid, with the flags in place of its own lists.
func (f *gridFlags) span(g sweep.Grid, peers []string) []sweep.Case {
	a := f.axes
	g.Families, g.Conds, g.Seed, g.Filter, g.Peers = a.Families, a.Conds, a.Seed, a.Filter, peers
	g.Precisions, g.Builders, g.Widths, g.InnerWidths = a.Precisions, a.Builders, a.Widths, a.InnerWidths
	override(&g.DTypes, a.DTypes)
	override(&g.Ops, a.Ops)
	override(&g.Threads, a.Threads)
	override(&g.Variants, a.Variants)
	return g.Cases()
}

func override[T any](list *[]T, given []T) {
	if len(given) > 0 {
		*list = given
	}
}

func allCases(groups []caseGroup) []sweep.Case {
	var cases []sweep.Case
	for _, g := range groups {
		cases = append(cases, g.cases...)
	}
	return cases
}

// timingFlags are what bench and sweep add to the axes.
type timingFlags struct {
	gridFlags
	config sweep.Config
	peers  []string
}

const everyPeer = "yes"

func (f *timingFlags) add(cmd *cobra.Command) {
	f.gridFlags.add(cmd)
	cmd.Flags().StringSliceVar(&f.peers, "peers", nil, "also time cusolver and cublas on a GPU, or openblas and gonum on the CPU; --peers=NAME picks")
	cmd.Flag("peers").NoOptDefVal = everyPeer
	cmd.Flags().DurationVar(&f.config.Budget, "budget", 0, "time for the repeats of each case (default 100ms on a GPU, 500ms on the CPU)")
	cmd.Flags().BoolVar(&f.config.Ceilings, "floor", false, "measure the device's ceilings, which give each case its floor")
	cmd.Flags().StringVar(&f.config.Label, "label", "", "a name for this run, which keeps its records apart from other runs' in a results file")
	cmd.Flags().BoolVar(&f.config.Profile, "profile", false, "also time each step")
}

// prepare opens the device, and lists the cases for it.
func (f *timingFlags) prepare(cmd *cobra.Command) (groups []caseGroup, err error) {
	if deviceName(cmd) == "auto" && (slices.Equal(f.suites, []string{"cpu"}) || slices.Equal(f.suites, []string{"cpu-solves"})) {
		f.config.Device = qrlib.CPU()
	} else if f.config.Device, err = openDevice(cmd); err != nil {
		return nil, err
	}
	if f.config.Device.IsGPU() && slices.Contains(f.suites, "cpu") {
		return nil, usagef("the cpu suite runs only on the CPU; ask for it alone, or give --device cpu")
	}
	peers := f.peers
	if slices.Contains(peers, everyPeer) || slices.Contains(peers, "true") || slices.Contains(peers, "all") {
		peers = sweep.PeersOf(f.config.Device)
	} else if slices.Contains(peers, "false") {
		peers = nil
	}
	if at := slices.Index(f.suites, "solves"); at >= 0 && !f.config.Device.IsGPU() {
		f.suites[at] = "cpu-solves"
	}
	if len(f.peers) == 0 && slices.Contains(f.suites, "cpu-solves") { // its times are judged by OpenBLAS's
		peers = []string{sweep.OpenBLAS}
	}
	f.config.Options = f.options()
	return f.groups(peers)
}

// run times the cases with a progress bar.
func (f *timingFlags) run(cmd *cobra.Command, cases []sweep.Case) ([]sweep.Record, error) {
	bars := stageBars{cmd: cmd}
	defer bars.end()
	f.config.Progress = bars.report
	onHostData := func(c sweep.Case) bool { return c.InSolves() && c.Op != sweep.OpSolvePlan }
	if at := slices.IndexFunc(cases, onHostData); at >= 0 && f.config.Profile {
		notef(cmd, "the steps of %s are not timed: only --op factor, qr and solve-plan have a profile", cases[at].Op)
	}
	return sweep.Run(cmd.Context(), cases, f.config)
}
