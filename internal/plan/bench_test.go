package plan

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// An archive is a large database that keeps only its works' numbers, by kind
// and year, so that the memory measured is the planner's.
type archive struct {
	form    Form
	shelves [archiveKinds][archiveYears + 1][]int32 // year 0 is undated
	cells   []int32                                 // by number: kind and year
}

const (
	archiveSize, archiveCap    = 1_000_000, 500
	archiveKinds, archiveYears = 12, 500
)

func newArchive(undatedPerMille int, inputs ...Input) *archive {
	a := &archive{form: Form{Inputs: inputs, Cap: archiveCap}, cells: make([]int32, archiveSize)}
	random := rand.New(rand.NewPCG(1, 2))
	for n := range a.cells {
		// A few kinds and the later centuries hold most of the works.
		kind, year := random.IntN(1+random.IntN(archiveKinds)), archiveYears-random.IntN(1+random.IntN(archiveYears))
		if random.IntN(1000) < undatedPerMille {
			year = 0
		}
		a.shelves[kind][year] = append(a.shelves[kind][year], int32(n))
		a.cells[n] = int32(kind*1000 + year)
	}
	return a
}

func (a *archive) answer(t Task) Result {
	r := Result{Task: t, Total: &Total{}}
	if t.Options != nil {
		for kind := range archiveKinds {
			r.Options = append(r.Options, Option{Value: strconv.Itoa(kind)})
		}
		return r
	}
	kinds, years, numbers := [2]int{0, archiveKinds - 1}, [2]int{0, archiveYears}, [2]int{0, archiveSize - 1}
	for _, set := range t.Set {
		switch a.form.Inputs[set.Input].Kind {
		case SplitOption:
			kinds[0], _ = strconv.Atoi(set.Value)
			kinds[1] = kinds[0]
		case SplitRange:
			if a.form.Inputs[set.Input].Name == "year" {
				years = [2]int{set.Low, set.High}
			} else {
				numbers = [2]int{set.Low, min(set.High, archiveSize-1)}
			}
		default:
			low, err := strconv.Atoi((set.Value + "000000")[:6])
			if err != nil || len(set.Value) > 6 {
				return r
			}
			numbers[0] = low
			numbers[1], _ = strconv.Atoi(set.Value + strings.Repeat("9", 6-len(set.Value)))
		}
	}
	var hits []int32
	count := func(n int32) {
		kind, year := int(a.cells[n])/1000, int(a.cells[n])%1000
		if kind >= kinds[0] && kind <= kinds[1] && year >= years[0] && year <= years[1] && int(n) >= numbers[0] && int(n) <= numbers[1] {
			if r.Total.N++; len(hits) < archiveCap {
				hits = append(hits, n)
			}
		}
	}
	if years[0] == 0 {
		for n := numbers[0]; n <= numbers[1]; n++ {
			count(int32(n))
		}
	} else {
		for kind := kinds[0]; kind <= kinds[1]; kind++ {
			for _, shelf := range a.shelves[kind][years[0] : years[1]+1] {
				for _, n := range shelf {
					count(n)
				}
			}
		}
	}
	if r.Probed = t.Probe > 0 && r.Total.N > t.Probe; r.Probed {
		hits = hits[:50]
	}
	r.Hits = len(hits)
	for _, n := range hits {
		r.IDs = append(r.IDs, fmt.Sprintf("%06d", n))
	}
	return r
}

// BenchmarkMillion reports searches against the fewest possible, records ÷ cap,
// and the most heap in use, the simulated database and garbage included.
func BenchmarkMillion(b *testing.B) {
	years := Input{Name: "year", Kind: SplitRange, Low: 1, High: archiveYears}
	for _, c := range []struct {
		name    string
		undated int
		inputs  []Input
	}{
		{"range", 0, []Input{{Name: "serial", Kind: SplitRange, High: 5 * archiveSize}}},
		{"number", 0, []Input{numberInput}},
		{"kind+year+number", 0, []Input{kindInput, years, numberInput}},
		{"undated", 20, []Input{kindInput, years, numberInput}},
	} {
		b.Run(c.name, func(b *testing.B) {
			a := newArchive(c.undated, c.inputs...)
			for b.Loop() {
				p := New(a.form)
				var memory runtime.MemStats
				var peak uint64
				for out := p.Start(); len(out) > 0; out = out[1:] {
					out = append(out, p.Report(a.answer(out[0]))...)
					if p.Searches()%20 == 0 {
						runtime.ReadMemStats(&memory)
						peak = max(peak, memory.HeapInuse)
					}
				}
				if got := p.Coverage(); got.Verdict != Complete || p.Records() != archiveSize {
					b.Fatalf("%d records: %+v", p.Records(), got)
				}
				b.ReportMetric(float64(p.Searches()), "searches")
				b.ReportMetric(float64(p.Searches())*archiveCap/archiveSize, "x-fewest")
				b.ReportMetric(float64(peak)/1e6, "peak-MB")
			}
		})
	}
}
