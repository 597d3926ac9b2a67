// Package demo is the Lanternmouth Museum: an invented collection behind a
// JavaScript search form, for trying, testing and timing dredge offline.
package demo

import (
	"fmt"
	"math/rand/v2"
)

const (
	// DefaultWorks is the size of the collection when 0 is asked for.
	DefaultWorks = 240
	// MaxWorks is the size of the largest collection.
	MaxWorks = 100_000
	// Cap is the limit on hits that Recipe is written for.
	Cap = 36
)

// Work is one object, with its values exactly as its page shows them.
type Work struct {
	Number     string   `json:"number"`
	Title      string   `json:"title"`
	Maker      string   `json:"maker"`
	Date       string   `json:"date"` // empty if undated: the page then has no such label
	Year       int      `json:"-"`    // what a search by years compares; 0 if undated
	Medium     string   `json:"medium"`
	Dimensions string   `json:"dimensions"`
	Type       string   `json:"type"`
	Subjects   []string `json:"subjects"`
	Licence    string   `json:"licence"` // the target of the rel=license link

	look look
}

// look is what a work's words and its picture must agree on.
type look struct {
	seed    uint64
	kind    int // in kinds
	motif   int // in the kind's motifs
	palette int // in the kind's palettes
}

// Works returns the collection that Handler(n) serves. A smaller collection is
// the start of a larger one. It panics unless n is between 0 and MaxWorks.
func Works(n int) []Work {
	if n < 0 || n > MaxWorks {
		panic(fmt.Sprintf("demo: the museum holds up to %d works, not %d", MaxWorks, n))
	}
	if n == 0 {
		n = DefaultWorks
	}
	works := make([]Work, n)
	for i := range works {
		works[i] = newWork(i)
	}
	return works
}

func newWork(i int) Work {
	r := rand.New(rand.NewPCG(uint64(i), 1874))
	// The first works show one of each kind, so that a small collection has them all.
	l := look{seed: r.Uint64(), kind: i}
	if i >= len(kinds) {
		l.kind = r.IntN(len(kinds))
	}
	k := &kinds[l.kind]
	l.motif, l.palette = r.IntN(len(k.motifs)), r.IntN(len(k.palettes))
	motif, palette := k.motifs[l.motif], k.palettes[l.palette]
	place := pick(r, places)
	height := 3 * (k.height + r.IntN(k.height)) / 4
	width := int(float64(height) * k.proportion(l.motif))

	w := Work{
		// 7919 shares no factor with MaxWorks, so no two works share a number.
		Number:     fmt.Sprintf("%s%05d", k.prefix, (i*7919+1207)%MaxWorks),
		Title:      fmt.Sprintf(k.title, motif, place, palette.name),
		Maker:      pick(r, places) + " " + pick(r, k.makers),
		Medium:     pick(r, k.media),
		Dimensions: fmt.Sprintf("%d × %d mm", height, width),
		Type:       k.name,
		Subjects:   []string{motif, palette.name, place},
		Licence:    "https://creativecommons.org/publicdomain/zero/1.0/",
		look:       l,
	}
	if i%13 != 9 {
		w.Year = 1740 + r.IntN(200)
		w.Date = date(r, w.Year)
	}
	return w
}

// date words a year in one of the ways that catalogues do.
func date(r *rand.Rand, year int) string {
	switch r.IntN(5) {
	case 0:
		return fmt.Sprintf("c. %d", year)
	case 1:
		return fmt.Sprintf("%d–%d", year, year+1+r.IntN(4))
	default:
		return fmt.Sprint(year)
	}
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
