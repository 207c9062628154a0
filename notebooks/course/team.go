package course

import (
	"errors"
	"iter"
	"slices"
)

// Thread is one member of a team that [RunTeam] runs. The team is a grid, and the
// lanes of one group stand for neighbours in a warp.
type Thread struct {
	Lane, Group int

	team, group *meeting
	pause       func(struct{}) bool
	waitsFor    func() bool // nil if the thread can run
}

// meeting is a barrier, at which each member can also leave a value.
type meeting struct {
	members, arrived, round int
	values, shared          []float64 // of this round, and of the last that was completed
}

// RunTeam runs a Go function as a GPU runs a kernel: once for each thread. The order is
// fixed and as unfair as barriers allow, for the first thread that can run always does.
// So a missing barrier gives the same wrong answer every time.
func RunTeam(lanes, groups int, kernel func(t *Thread)) error {
	type member struct {
		*Thread
		resume func() (struct{}, bool)
	}
	var members []member
	team := newMeeting(lanes * groups)
	for g := range groups {
		group := newMeeting(lanes)
		for lane := range lanes {
			t := &Thread{Lane: lane, Group: g, team: team, group: group}
			resume, _ := iter.Pull(func(pause func(struct{}) bool) {
				t.pause = pause
				kernel(t)
			})
			members = append(members, member{t, resume})
		}
	}
	for len(members) > 0 {
		i := slices.IndexFunc(members, func(m member) bool { return m.waitsFor == nil || m.waitsFor() })
		if i < 0 {
			return errors.New("deadlock: some threads wait at a barrier or a shuffle that the others never reach")
		}
		if _, alive := members[i].resume(); !alive {
			members = slices.Delete(members, i, i+1)
		}
	}
	return nil
}

func newMeeting(members int) *meeting {
	return &meeting{members: members, values: make([]float64, members)}
}

// meet returns the values of all members, once they have all come.
func (t *Thread) meet(m *meeting, value float64) []float64 {
	round := m.round
	m.values[t.Lane] = value
	if m.arrived++; m.arrived == m.members {
		m.arrived, m.round, m.shared = 0, round+1, slices.Clone(m.values)
	}
	t.waitsFor = func() bool { return m.round > round }
	t.pause(struct{}{})
	return m.shared
}

// Sync is a barrier of the whole team, as __syncthreads is.
func (t *Thread) Sync() { t.meet(t.team, 0) }

// From returns the x of a lane of this thread's group, as a shuffle does.
func (t *Thread) From(lane int, x float64) float64 { return t.meet(t.group, x)[lane] }

// Sum returns the sum of x over the lanes of this thread's group.
func (t *Thread) Sum(x float64) (sum float64) {
	for _, value := range t.meet(t.group, x) {
		sum += value
	}
	return sum
}
