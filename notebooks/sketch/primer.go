package sketch

import (
	"fmt"
	"maps"
	"slices"
)

const (
	warp = 32
	// sectorFloats is the 32 bytes that global memory gives at a time.
	sectorFloats = 8
	banks        = 32
)

// Launch draws the block and the thread that took each entry; −1 stands for none.
func Launch(block, thread []int32) *Picture {
	p := New("Who took which entry", "Each colour is a block. The number in an entry is the threadIdx.x of its thread.")
	for first := 0; first < len(block); first += warp {
		count := min(warp, len(block)-first)
		p.Row(fmt.Sprintf("entries %d–%d", first, first+count-1), count, func(i int) Cell {
			if block[first+i] < 0 {
				return Cell{Colour: Idle}
			}
			return Cell{Team(int(block[first+i])), fmt.Sprint(thread[first+i])}
		})
	}
	return p
}

// Branch is a condition, with the mask of the lanes for which it held in each warp.
type Branch struct {
	Condition string
	Votes     []int32
}

// Branches draws the passes that each warp makes through an if and its else.
func Branches(branches ...Branch) *Picture {
	p := New("A warp takes every path that any of its lanes needs", "Each row is one pass of a warp. Grey lanes sit it out.")
	for _, branch := range branches {
		p.Heading("if (" + branch.Condition + ") … else …")
		for w, votes := range branch.Votes {
			for side, lanes := range []int32{votes, ^votes} {
				if lanes == 0 {
					continue
				}
				p.Row(fmt.Sprintf("warp %d, %s", w, []string{"if", "else"}[side]), warp, func(lane int) Cell {
					if lanes>>lane&1 == 0 {
						return Cell{Colour: Idle}
					}
					return Cell{Team(w), fmt.Sprint(lane)}
				})
			}
		}
	}
	return p
}

// Access is the index of the float that each lane of a warp read.
type Access struct {
	Name    string
	Indices []float32
}

// lanes maps each index to the first lane that read it.
func (a Access) lanes() map[int]int {
	lanes := map[int]int{}
	for lane, index := range slices.Backward(a.Indices) {
		lanes[int(index)] = lane
	}
	return lanes
}

func (a Access) sectors() map[int]bool {
	sectors := map[int]bool{}
	for index := range a.lanes() {
		sectors[index/sectorFloats] = true
	}
	return sectors
}

// Sectors counts the 32-byte pieces of global memory that the access touches.
func (a Access) Sectors() int { return len(a.sectors()) }

// queues lists, for each bank, a lane for each different word that is asked of it.
func (a Access) queues() (queues [banks][]int) {
	lanes := a.lanes()
	for _, index := range slices.Sorted(maps.Keys(lanes)) {
		queues[index%banks] = append(queues[index%banks], lanes[index])
	}
	return queues
}

// Turns counts the turns that the access takes in shared memory: its longest queue at a bank.
func (a Access) Turns() (turns int) {
	for _, queue := range a.queues() {
		turns = max(turns, len(queue))
	}
	return turns
}

// Sectors draws what global memory must fetch for each access.
func Sectors(accesses ...Access) *Picture {
	p := New("One load by one warp, in global memory", "Blue floats were asked for, by the lane shown. Orange ones came along in the same sector of 32 bytes.")
	for _, a := range accesses {
		p.Heading(fmt.Sprintf("%s: %d sectors", a.Name, a.Sectors()))
		lanes, sectors := a.lanes(), a.sectors()
		for first := 0; first <= int(slices.Max(a.Indices)); first += warp {
			top := p.bottom
			p.Row(fmt.Sprintf("floats %d–%d", first, first+warp-1), warp, func(i int) Cell {
				if lane, asked := lanes[first+i]; asked {
					return Cell{Blue, fmt.Sprint(lane)}
				}
				if sectors[(first+i)/sectorFloats] {
					return Cell{Colour: Orange}
				}
				return Cell{Colour: Idle}
			})
			for i := 0; i <= warp; i += sectorFloats {
				p.line(gridLeft+float64(i)*cellWidth-0.5, top, gridLeft+float64(i)*cellWidth-0.5, p.bottom, ink)
			}
		}
	}
	return p
}

// Banks draws the queue at each bank of shared memory, for each access.
func Banks(accesses ...Access) *Picture {
	const mostRows = 4
	p := New("One load by one warp, in shared memory", "Each column is one of the 32 banks, and each row a turn. The numbers are the lanes that are served.")
	for _, a := range accesses {
		queues, turns := a.queues(), a.Turns()
		p.Heading(a.Name)
		for turn := range turns {
			if turn >= mostRows-1 && turn < turns-1 {
				if turn == mostRows-1 {
					p.Row("…", 0, nil)
				}
				continue
			}
			p.Row(fmt.Sprint("turn ", turn+1), banks, func(bank int) Cell {
				if turn >= len(queues[bank]) {
					return Cell{Colour: Idle}
				}
				return Cell{Team(min(turn, 1)), fmt.Sprint(queues[bank][turn])}
			})
		}
	}
	return p
}

// Shuffles draws each lane's value before and after the five rounds of a sum by
// __shfl_down_sync, with the paths that lead to lane 0.
func Shuffles(trace []float32) *Picture {
	const gap = 24
	p := New("A sum in five shuffles", "Each column is a lane's register. Grey lanes add too, but nothing of theirs reaches lane 0 any more.")
	for round := range len(trace) / warp {
		name, live := "at the start", warp>>round
		if round > 0 {
			name = fmt.Sprint("distance ", live)
			middle := func(lane int) float64 { return gridLeft + (float64(lane)+0.5)*cellWidth }
			for lane := range live {
				p.line(middle(lane), p.bottom, middle(lane), p.bottom+gap, Blue)
				p.arrow(middle(lane+live), p.bottom, middle(lane)+2, p.bottom+gap-1)
			}
			p.bottom += gap
		}
		p.Row(name, warp, func(lane int) Cell {
			if lane >= live {
				return Cell{Idle, fmt.Sprint(trace[round*warp+lane])}
			}
			return Cell{Blue, fmt.Sprint(trace[round*warp+lane])}
		})
	}
	return p
}

// Outcome adds what the threads of a block wrote, a warp to a row, in red where it is not what was wanted.
func (p *Picture) Outcome(heading string, got, want []float32) {
	p.Heading(heading)
	for first := 0; first < len(got); first += warp {
		p.Row(fmt.Sprint("warp ", first/warp), min(warp, len(got)-first), func(i int) Cell {
			cell := Cell{Green, fmt.Sprintf("%.3g", got[first+i])}
			if got[first+i] != want[first+i] {
				cell.Colour = Red
			}
			if len(cell.Text) > 3 {
				cell.Text = "?"
			}
			return cell
		})
	}
}

// Tile draws the lane that held each entry of a tensor core's 16×8 A, 8×8 B and
// 16×8 D, which follow one another in holder. One lane's entries stand out.
func Tile(holder []int32, lane int32) *Picture {
	p := New("One tensor-core product, D = A·B", fmt.Sprintf("The number in an entry is the lane whose register holds it. Those of lane %d are orange.", lane))
	top, x := p.bottom+20, 60.0
	for _, m := range []struct {
		name, then string
		rows       int
	}{{"A, 16×8", "×", 16}, {"B, 8×8", "=", 8}, {"D, 16×8", "", 16}} {
		entries := holder[:m.rows*8]
		holder = holder[len(entries):]
		p.text(x+4*cellWidth, top-9, centre, label, m.name)
		p.grid(x, top, m.rows, 8, func(i, j int) Cell {
			if entries[i*8+j] == lane {
				return Cell{Orange, fmt.Sprint(lane)}
			}
			return Cell{Blue, fmt.Sprint(entries[i*8+j])}
		})
		p.text(x+8*cellWidth+26, top+4*cellHeight, centre, style{16, ink, label.weight}, m.then)
		x += 8*cellWidth + 52
	}
	p.bottom = top + 16*cellHeight
	return p
}
