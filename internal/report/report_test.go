package report

import (
	"strings"
	"testing"

	"github.com/dredgehq/dredge/internal/plan"
)

func TestHarvestedTextStaysText(t *testing.T) {
	const markup = `<script>alert(1)</script>`
	search := map[string]string{"#type": markup}
	r := Report{
		Collection: "c", Records: 2999, Searches: 2, Failed: 1, Notices: []string{markup},
		Coverage: plan.Coverage{Verdict: plan.Incomplete, Expected: new(3000), Missing: 1, Capped: []plan.Capped{{Search: search, Total: 101, Got: 100}}},
		Tree:     []*plan.Node{{State: plan.StateSplit, Children: []*plan.Node{{Search: search, State: plan.StateCutOff, Stated: &plan.Total{N: 101}, Got: 100}}}},
		Progress: []plan.Point{{Searches: 1, Records: 100}, {Searches: 2, Records: 2999}},
		Fields:   []Fill{{"title", 2998}}, Failures: []Failure{{URL: "javascript:alert(1)", Reason: markup}},
	}
	var b strings.Builder
	if err := r.WriteHTML(&b); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{"<script", `href="javascript`, "100%</td>"} {
		if strings.Contains(b.String(), bad) {
			t.Errorf("the page holds %q", bad)
		}
	}
	for _, want := range []string{"&lt;script&gt;", "3,000", "99.9%", "<details open>", "cut off", `points="0,220 320,212.7 640,0.1`} {
		if !strings.Contains(b.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
