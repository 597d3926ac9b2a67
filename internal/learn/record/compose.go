package record

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/recipe"
	"github.com/dredgehq/dredge/internal/selector"
	"github.com/dredgehq/dredge/internal/weburl"
)

var (
	revealsPassword = regexp.MustCompile(`(?i)(?:show|hide|reveal|toggle)(?: the| my)? password|passwort (?:anzeigen|verbergen)|(?:afficher|masquer) le mot de passe`)
	identifying     = regexp.MustCompile(`(?:^|_)(?:id|no|nr|num(?:ber|mer|ero|éro)|accession|inventory|shelfmark)(?:_|$)|nummer$`)
)

// result makes a recipe of as much as has been recorded.
func (g *guide) result() (Result, error) {
	if g.stage == atGate && len(g.deeds[atGate]) == 0 {
		return Result{}, errors.New("nothing was recorded, so no recipe is written")
	}
	if g.naming != nil {
		g.keep(g.naming.Name)
	}
	d := &draft{origin: "Recorded with `dredge record`.", total: g.total, item: g.list.item, open: g.list.open, fields: g.fields}
	names := secrets{}
	g.composeSession(d, names)
	g.composeSearch(d, names)
	g.composeResults(d)
	for _, p := range g.pictures {
		d.images = append(d.images, p.selector)
	}
	return d.result()
}

// lastingAddress is a page's address without this visit's session or a password.
func (g *guide) lastingAddress(address string) string {
	return withoutParameters(weburl.WithoutSession(address), func(name, _ string) bool {
		return slices.ContainsFunc(g.deeds[atGate], func(d deed) bool { return d.hidden && d.name != "" && d.name == name })
	})
}

func (d deed) withSecret(names secrets) action {
	if d.hidden {
		d.value, d.secret = "", names.name(d.target)
	}
	return d.action
}

func (g *guide) composeSession(d *draft, names secrets) {
	d.start = g.first
	if g.form != nil {
		d.start = g.lastingAddress(g.form.URL)
	}
	gate := g.deeds[atGate]
	// The steps run at start, and these began elsewhere.
	if len(gate) > 0 && d.start != g.first {
		d.session = []action{{kind: recipe.StepGoto, value: g.first}}
	}
	for _, step := range gate {
		d.session = append(d.session, step.withSecret(names))
		// A control that is there for those who are logged in too is no sign of a lapsed session.
		if step.hidden && g.form != nil && d.expired == "" && !g.seenAfterGate(step.target) {
			d.expired = step.target
		}
	}
}

func (g *guide) seenAfterGate(target string) bool {
	for _, page := range []*extractors.Document{g.form, g.listed, g.record} {
		if page != nil && slices.ContainsFunc(matches(target, page.Root), isShown) {
			return true
		}
	}
	return false
}

func (g *guide) composeSearch(d *draft, names secrets) {
	deeds := g.deeds[atSearch]
	submit := submitOf(deeds)
	for i, step := range deeds {
		switch {
		case step.kind == recipe.StepSet && step.url != g.form.URL && len(matches(step.target, g.form.Root)) == 0:
			d.notef("Setting %s is left out: it is not on the search form.", step.target)
		case step.kind == recipe.StepSet:
			a := step.withSecret(names)
			// A list's empty choice, such as "Any", is a search of its own.
			if a.choice = a.choice && a.value != ""; a.choice {
				a.value = cmp.Or(step.caption, a.value)
			}
			d.inputs = put(d.inputs, a)
		case i == submit && step.kind == recipe.StepClick:
			d.submit = step.target
		case step.kind == recipe.StepClick && step.target != deeds[max(submit, 0)].target:
			d.notef("The click on %s is left out: a search sets controls and then clicks once. Check the inputs.", step.target)
		}
	}
	// With no button, Enter goes to the last input, which must be the one that had it.
	if submit >= 0 && deeds[submit].kind == recipe.StepPress {
		last := action{kind: recipe.StepSet, target: deeds[submit].target}
		if i := slices.IndexFunc(d.inputs, func(a action) bool { return a.target == last.target }); i >= 0 {
			last = d.inputs[i]
			d.inputs = without(d.inputs, i)
		}
		d.inputs = append(d.inputs, last)
	}
}

// submitOf returns which deed sent the search, or -1: the last that surely sends a form, else a click that ends them all.
func submitOf(deeds []deed) int {
	for i, d := range slices.Backward(deeds) {
		if d.sends {
			return i
		}
	}
	if last := len(deeds) - 1; last >= 0 && deeds[last].kind == recipe.StepClick {
		return last
	}
	return -1
}

func (g *guide) composeResults(d *draft) {
	if g.list.item == "" {
		d.notef("No record was opened, so the recipe has no results and takes each page that it reaches for a record.")
		return
	}
	if g.total == "" {
		d.notef("No total was pointed at, so dredge cannot tell whether a harvest is complete.")
	}
	if d.scroll = g.scroll; g.pager != "" {
		before, after := g.list.digest(g.paged), g.list.digest(g.listed)
		if len(before) > 0 && len(after) > len(before) && slices.Equal(before, after[:len(before)]) || slices.Equal(before, after) && moreWords.MatchString(g.pager) {
			d.more = g.pager
		} else {
			d.next = g.pager
		}
		if len(before) == 0 {
			d.notef("results.item finds no hits on the first page of the list. Check it.")
		} else if slices.Equal(before, after) {
			d.notef("The hits were the same after the click on %s. Check that it pages on.", g.pager)
		}
	}
	if g.record == nil || g.record.URL != g.listed.URL {
		return
	}
	if i := slices.IndexFunc(d.fields, func(f field) bool { return !f.All && identifying.MatchString(f.Name) }); i >= 0 {
		d.id = d.fields[i].Name
	} else {
		d.notef("Records have no address of their own. Name the field that tells them apart in record.id.")
	}
	if slices.ContainsFunc(matches(g.list.item, g.record.Root), isShown) {
		d.notef("Records open within the list. If one has to be closed, name its button in results.close.")
	}
}

func isShown(n *html.Node) bool { return !selector.Hidden(n) }
