// Package learn writes a recipe from examples: pages, and the values that a
// person sees on them. It makes many rules for each field, keeps those that give
// every example's value, and lets further pages of the site choose among them.
package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/learn/explore"
	"github.com/dredgehq/dredge/internal/selector"
	"github.com/dredgehq/dredge/internal/sheet"
)

// A Site loads pages and finds the way to them, as an [explore.Explorer] does.
type Site interface {
	Load(ctx context.Context, url string) (*extractors.Document, error)
	Find(ctx context.Context, start string, examples []explore.Example) (explore.Way, error)
}

// Options say what to learn from.
type Options struct {
	// Examples without headings ask for fields to be proposed.
	Examples sheet.Table
	Name     string // the collection's
	Start    string // where the way to the records begins; without it, the recipe lists the examples
	ID       string // the field that tells records apart
	Say      func(message string)
}

// A Result is a recipe, and the evidence for it.
type Result struct {
	Recipe   string   `json:"recipe"`
	ID       string   `json:"id,omitempty"`
	Fields   []Field  `json:"fields"`
	Images   string   `json:"images,omitempty"`
	Pictured int      `json:"pictured"` // the pages, examples included, on which Images finds a picture
	Further  int      `json:"further_pages"`
	Notes    []string `json:"notes,omitempty"`
}

// Sureness is how far a field's rule can be trusted on pages that were not seen.
type Sureness string

// The degrees of sureness.
const (
	Sure   Sureness = "sure"
	Likely Sureness = "likely"
	Unsure Sureness = "unsure"
)

// A Field is what was learnt about one column.
type Field struct {
	Name     string   `json:"name"`
	Sureness Sureness `json:"sureness"`
	How      string   `json:"how"`
	Example  string   `json:"example"`
	// Filled counts the further pages, of those Tried, on which the rule finds a value.
	Filled int      `json:"filled"`
	Tried  int      `json:"tried"`
	Doubts []string `json:"doubts,omitempty"`

	rule   extractors.Field
	values []string
}

// An ExampleError lists mistakes in the examples, each with its place.
type ExampleError []string

func (e ExampleError) Error() string { return strings.Join(e, "\n") }

const (
	maxExamples = 50
	maxColumns  = 100
	maxValue    = 20_000
)

type learner struct {
	Options
	site     Site
	examples []*page
}

// Learn writes a recipe. A fault of the examples is an [ExampleError].
func Learn(ctx context.Context, site Site, o Options) (*Result, error) {
	if o.Say == nil {
		o.Say = func(string) {}
	}
	l := &learner{Options: o, site: site}
	if fault := l.checkSheet(); fault != "" {
		return nil, ExampleError{fault}
	}
	var urls []string
	for _, row := range o.Examples.Rows {
		doc, err := site.Load(ctx, row.URL)
		if err != nil {
			if row.Line > 0 {
				err = fmt.Errorf("the example in row %d: %w", row.Line, err)
			}
			return nil, err
		}
		l.examples, urls = append(l.examples, newPage(doc)), append(urls, row.URL)
	}
	columns, candidates, err := l.fit(ctx)
	if err != nil {
		return nil, err
	}
	var way explore.Way
	if o.Start != "" {
		if way, err = site.Find(ctx, o.Start, l.landmarks(candidates)); err != nil {
			return nil, fmt.Errorf("find the way from %s to the examples: %w\nWithout --start, the fields alone are learnt", o.Start, err)
		}
		if way.Start != "" {
			o.Start = way.Start
		}
	}
	o.Say("Trying the rules on further pages.")
	further := l.further(ctx, way.Records)
	if len(way.Records) == 0 && len(columns) > 0 {
		// A link can look like a record's and lead to something else.
		further = slices.DeleteFunc(further, func(p *page) bool { return !p.isRecord(candidates) })
	}
	r := &Result{Further: len(further), Notes: way.Notes}
	if family := sharedFamily(l.examples); family != "" && len(way.Records) == 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Only pages named %s… were tried, as the examples are. If records have other names too, add one of those.", family))
	}
	for i, col := range columns {
		r.Fields = append(r.Fields, col.judge(col.rank(candidates[i], further), further))
	}
	if len(columns) == 0 {
		r.Fields = propose(l.examples[0], slices.Concat(l.examples[1:], further))
	}
	if err := cmp.Or(ctx.Err(), r.finish(o.ID)); err != nil {
		return nil, err
	}
	r.Images, r.Pictured = pictureSelector(slices.Concat(l.examples, further))
	return r, r.write(o, way.YAML, urls)
}

// checkSheet finds the faults that need no page.
func (l *learner) checkSheet() (fault string) {
	headings, rows := l.Examples.Headings, l.Examples.Rows
	switch {
	case len(rows) == 0:
		return "there are no examples"
	case len(rows) > maxExamples:
		return fmt.Sprintf("there are %d examples, and the most is %d; three that differ are usually enough", len(rows), maxExamples)
	case len(headings) > maxColumns:
		return fmt.Sprintf("there are %d columns, and the most is %d", len(headings), maxColumns)
	case l.ID != "" && len(headings) > 0 && !slices.ContainsFunc(headings, l.isID):
		return fmt.Sprintf("--id is %q, but the columns are %q", l.ID, headings)
	}
	lines := map[string]int{}
	for _, row := range rows {
		if first, repeated := lines[normal(row.URL)]; repeated {
			return fmt.Sprintf("rows %d and %d are the same page; give each record's own address", first, row.Line)
		}
		lines[normal(row.URL)] = row.Line
	}
	for i, heading := range headings {
		seen, filled := map[string]int{}, false
		for _, row := range rows {
			value := row.Cells[i]
			switch first, repeated := seen[value]; {
			case len(value) > maxValue:
				return fmt.Sprintf("row %d, column %q: the value is longer than %d bytes", row.Line, heading, maxValue)
			case l.isID(heading) && noValue.MatchString(value):
				return fmt.Sprintf("row %d, column %q: the id is empty, and every record needs one", row.Line, heading)
			case l.isID(heading) && repeated:
				return fmt.Sprintf("row %d, column %q: row %d has the same id, %q", row.Line, heading, first, value)
			}
			seen[value], filled = row.Line, filled || !noValue.MatchString(value) && loose(value) != ""
		}
		if !filled {
			return fmt.Sprintf("column %q is empty in every row; add an example that has a value, or delete the column", heading)
		}
	}
	return ""
}

func (l *learner) isID(heading string) bool { return l.ID != "" && slug(heading) == slug(l.ID) }

// fit returns the columns, and for each the rules that give all its values.
func (l *learner) fit(ctx context.Context) (columns []*column, candidates [][]*candidate, err error) {
	var faults ExampleError
	for i, heading := range l.Examples.Headings {
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		col := &column{name: selector.Collapse(heading), isID: l.isID(heading)}
		for j, row := range l.Examples.Rows {
			col.cells = append(col.cells, newCell(l.examples[j], row.Line, row.Cells[i]))
		}
		if lacking := col.settle(); len(lacking) > 0 {
			faults = append(faults, lacking...)
			continue
		}
		fits, fault := col.candidates()
		if fault != "" {
			faults = append(faults, fault)
		}
		columns, candidates = append(columns, col), append(candidates, fits)
	}
	if len(faults) > 0 {
		return nil, nil, faults
	}
	return columns, candidates, nil
}

// landmarks are the examples with their values as the site spells them, to know them by in a list.
func (l *learner) landmarks(candidates [][]*candidate) (examples []explore.Example) {
	for i, row := range l.Examples.Rows {
		example := explore.Example{URL: row.URL}
		for _, fits := range candidates {
			example.Values = append(example.Values, fits[0].examples[i]...)
		}
		if len(candidates) == 0 {
			for _, f := range propose(l.examples[i], nil) {
				example.Values = append(example.Values, f.values...)
			}
		}
		examples = append(examples, example)
	}
	return examples
}

// finish marks the id, and gives the fields their meanings.
func (r *Result) finish(id string) error {
	var names []string
	for i := range r.Fields {
		f := &r.Fields[i]
		f.addMeaning()
		if names = append(names, f.Name); id != "" && slug(f.Name) == slug(id) {
			r.ID, f.rule.Required, f.rule.All = f.Name, true, false
		}
	}
	switch {
	case len(names) == 0:
		return ExampleError{"the page has no title, labels or metadata; give examples in a sheet"}
	case id != "" && r.ID == "":
		return ExampleError{fmt.Sprintf("--id is %q, but the fields are %q", id, names)}
	}
	return nil
}
