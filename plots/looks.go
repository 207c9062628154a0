package plots

import (
	"image/color"
	"maps"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// chooseLooks gives each method a mark. Where precisions differ, the shape is
// always the precision's, and the colour tells the rest. A second run is hollow.
func (t *results) chooseLooks() {
	t.looks = map[string]mark{}
	ours := sweep.Select(t.records, isOurs)
	byPrecision, byVariant := precisionTrait.varies(ours), variantTrait.varies(ours)
	colours := map[string]color.RGBA{} // by all that names a method but its precision
	runs := map[string][]string{}      // by implementation
	pairs := marksOfPairs(ours)
	var foreign []string
	for _, r := range t.records {
		if _, done := t.looks[t.methodOf(r)]; done {
			continue
		}
		const clearOfAuto = 4 // a name of the user's own starts further along the cycle
		place := len(t.looks) + clearOfAuto
		look, keepsColour := markOf(r.Precision, place), false
		if pair, isPair := pairs[r.Precision]; isPair {
			look = pair
		}
		switch {
		case isForeign(r): // its look must not depend on what else is drawn
			foreign = appendNew(foreign, r.Implementation)
			look = markOf(r.Implementation, slices.Index(foreign, r.Implementation)+clearOfAuto)
		case isPeer(r):
			look = markOf(peerName(r), place)
		case byPrecision && len(t.own) > 1:
			rest := r
			rest.Precision = ""
			group := words(rest, t.own)
			if _, chosen := colours[group]; !chosen {
				colours[group] = freeColour(markOf(r.Variant, place).colour, func(c color.RGBA) bool {
					return slices.Contains(slices.Collect(maps.Values(colours)), c)
				})
			}
			look.colour = colours[group]
		case !byPrecision && r.Variant != "auto":
			look, keepsColour = markOf(r.Variant, place), byVariant
		}
		runs[r.Implementation] = appendNew(runs[r.Implementation], t.runOf(r))
		if slices.Index(runs[r.Implementation], t.runOf(r))%2 == 1 {
			look.shape |= hollow
		}
		t.looks[t.methodOf(r)] = t.unused(look, keepsColour)
	}
}

// marksOfPairs gives each pair of modes the colour of its second mode, and a
// shape that no other precision among the records has, while there are any.
func marksOfPairs(records []sweep.Record) map[string]mark {
	taken := map[shape]bool{}
	for _, r := range records {
		if look, named := marks[r.Precision]; named {
			taken[look.shape] = true
		}
	}
	pairs := map[string]mark{}
	for _, r := range records {
		project, apply := qrlib.Precision(r.Precision).Modes()
		if _, done := pairs[r.Precision]; done || project == apply {
			continue
		}
		look := markOf(string(apply), len(pairs))
		for range shapeCount {
			if taken[look.shape] {
				look.shape = (look.shape + 1) % shapeCount
			}
		}
		pairs[r.Precision], taken[look.shape] = look, true
	}
	return pairs
}

// unused changes a look's shape, or else its colour, until no other method has it.
func (t *results) unused(look mark, keepsColour bool) mark {
	taken := slices.Collect(maps.Values(t.looks))
	if !keepsColour {
		look.colour = freeColour(look.colour, func(c color.RGBA) bool { return slices.Contains(taken, mark{c, look.shape}) })
		return look
	}
	for range shapeCount {
		if slices.Contains(taken, look) {
			look.shape = (look.shape&^hollow+1)%shapeCount | look.shape&hollow
		}
	}
	return look
}

// freeColour is the colour wanted or, if that is taken, the first of the cycle that is not.
func freeColour(wanted color.RGBA, taken func(color.RGBA) bool) color.RGBA {
	for _, colour := range append([]color.RGBA{wanted}, cycle...) {
		if !taken(colour) {
			return colour
		}
	}
	return wanted
}

func (t *results) legend() []legendEntry {
	var entries []legendEntry
	for _, method := range t.methods {
		entries = append(entries, legendEntry{method, t.looks[method]})
	}
	return entries
}
