package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// A multiprocessor has registers for processorTeams teams of cuda/resident, each of which holds teamRows rows.
const processorTeams, teamRows = 2, schedule.ResidentRows / 2

// residentShared is the size of Shared in cuda/resident/team.cuh, by the teams of a block.
var residentShared = [...]int{1: 103 << 10, 2: 225 << 10}

// residentArguments is ResidentUpdate in cuda/resident/team.cuh.
type residentArguments struct {
	From, Finished, Rest                           strips
	Panels                                         packedPanel
	Scales                                         scales
	FirstColumn                                    int32
	FirstPanel, EndPanel, FirstTransposed          int32
	Matrices, Strips, Blocks, Measures, LoadsEarly int32
}

var residentAssertions = cuda.All(
	cuda.Layout[residentArguments]("ResidentUpdate"), stripsAssertions,
	cuda.Equal("HELD * SIDE", teamRows), cuda.Equal("MAX_BLOCKS", schedule.ResidentBlocks))

func (f *frame) residentUpdate(s schedule.Step) {
	h := f.stripsOf(s, f.h(s))
	a := residentArguments{From: f.stripsOf(s, f.source(s)), Finished: h, Rest: h, Scales: f.scales(s), Measures: flag(s.Measures)}
	if s.ReadsBlock {
		a.From = f.stripsOfBlock(s)
	}
	if s.WritesBlock {
		a.Rest = f.stripsOfBlock(s)
	}
	// On the critical path an update follows a panel, which leaves its columns alone. A step of another lane may not.
	a.LoadsEarly = flag(len(s.After) == 0)
	f.launchResident(s, a)
}

func (f *frame) residentQ(s schedule.Step) {
	q := f.stripsOf(s, f.target(s))
	f.launchResident(s, residentArguments{From: q, Finished: q, Rest: q, FirstTransposed: f.firstTransposed()})
}

// launchResident completes the arguments, whose matrices are set, and launches.
func (f *frame) launchResident(s schedule.Step, a residentArguments) {
	const side = schedule.SweepWidth
	strips := ceilDiv(s.Columns.Len(), side)
	cluster := f.clusterFor(s, strips)
	a.Panels, a.FirstColumn = f.keptPanel(s, 0), int32(s.Columns.Lo)
	a.FirstPanel, a.EndPanel = int32(s.Reflectors.Lo/side), int32(ceilDiv(s.Reflectors.Hi, side))
	a.Matrices, a.Strips, a.Blocks = int32(s.Matrices.Len()), int32(strips), int32(cluster.blocks)

	kernel := cuda.Kernel{File: "resident/resident_update.cu", Entry: "resident_update", ArchSpecific: true, Defines: []string{
		define("MODE", s.Products.Packing()), define("PROJECT_MODE", s.Products.Project), define("APPLY_MODE", s.Products.Apply),
		define("FORMS_Q", flag(!s.Factors())), define("TEAMS", cluster.teams), define("HAS_HEAD", flag(cluster.hasHead)),
		define("FROM_ALIGNED", flag(a.From.aligned())), define("TO_ALIGNED", flag(a.Finished.aligned())), define("REST_ALIGNED", flag(a.Rest.aligned())),
	}}
	shared := residentShared[cluster.teams]
	clusters := ceilDiv(s.Matrices.Len()*strips, f.jobsEach(s, strips, cluster))
	f.Launch(cuda.Launch{
		Kernel: kernel.Asserting(residentAssertions, fitsShared(shared)).Asserting(packedIn(s.Products.Packing())...),
		Grid:   cuda.Dim{X: clusters * cluster.blocks}, Block: cuda.Dim{X: cluster.teams * teamThreads},
		Cluster: cluster.blocks, Shared: shared, Args: []any{a},
		Early: s.Factors() && s.Lane%2 == 0 && f.startsEarly(),
	})
}

// residentCluster says who holds a strip.
type residentCluster struct {
	blocks, teams int
	hasHead       bool
}

// shortestShare is the fewest rows of a strip that are worth a block: two squares for each team.
const shortestShare = 4 * schedule.SweepWidth

// clusterFor is the smallest cluster that holds the step's strips or, while multiprocessors would be idle, a larger one.
// A block of one team shares its multiprocessor with another, whose loads and stores then run beside its products.
func (f *frame) clusterFor(s schedule.Step, strips int) residentCluster {
	rows := f.Shape.M - s.Reflectors.Lo
	inRegisters := rows
	if s.Factors() {
		inRegisters = max(rows-schedule.ResidentHeadRows, 1)
	}
	processorsEach := f.Limits.Processors / (f.Shape.Batch * strips)
	spread := min(schedule.ResidentBlocks, ceilDiv(rows, shortestShare), processorsEach)
	c := residentCluster{blocks: max(ceilDiv(inRegisters, schedule.ResidentRows), spread), teams: processorTeams}
	if inRegisters <= teamRows && processorsEach == 0 {
		c.teams = 1
	}
	c.hasHead = rows > c.blocks*c.teams*teamRows
	return c
}

// maxJobsEach keeps a block's stay short enough for the steps of other lanes to get their turn.
const maxJobsEach = 3

// jobsEach is how many strips a cluster takes, one after another. It loads each while it stores the last. That pays
// if the batch fills the device anyway, but measures slower in clusters of more than one block.
func (f *frame) jobsEach(s schedule.Step, strips int, c residentCluster) int {
	if !s.Factors() || !f.panelsFillDevice() || c.blocks > 1 {
		return 1
	}
	waves := f.Shape.Batch * strips * c.teams / (processorTeams * f.Limits.Processors)
	return min(max(waves, 1), maxJobsEach)
}
