package harvest

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/selector"
)

// An opening is a click on a hit.
type opening struct {
	list *browser.Page // as it stood before
	last string        // the reading of the detail that opened in place before this one
	// shared holds the addresses that are not this record's own: the list's, or that of a form.
	shared []string
}

// appeared returns what has come into view in a list's page since a hit was clicked.
func (v *view) appeared() []*html.Node {
	if v.opening == nil || v.shown == nil || v.shown.Document != v.opening.list.Document {
		return nil
	}
	return v.shown.Appeared(v.opening.list)
}

// detail returns the view from which to read a record. A list's page in which
// it has opened may also hold other records, hidden or left open. So what is
// hidden is left out, except inside what came into view, and where the rest of
// the page competes with that for a field, the rest is left out too.
func (j *job) detail(v *view) *view {
	if v.opening == nil || v.shown == nil || v.shown.Document != v.opening.list.Document {
		return v
	}
	parts := j.recordParts(v)
	showing := func(s sieve) *view {
		detail := *v
		s.parts, detail.inPlace, detail.changed = parts, true, len(parts) > 0
		root, _ := s.sift(v.Root, false)
		detail.Document = &extractors.Document{URL: v.URL, Root: root}
		return &detail
	}
	whole := showing(sieve{inside: true, outside: true})
	if len(parts) == 0 {
		return whole
	}
	inside := showing(sieve{inside: true})
	own, others := j.singleFields(inside), j.singleFields(showing(sieve{outside: true}))
	contested := slices.ContainsFunc(own, func(name string) bool { return slices.Contains(others, name) })
	// A pane that changes its text in place may gain a row, which is no record by itself.
	if contested && (slices.Contains(own, j.run.recipe.Record.ID) || 2*len(own) > len(others)) {
		return inside
	}
	return whole
}

// recordParts returns the parts of a list's page that a click has given to its record.
func (j *job) recordParts(v *view) map[*html.Node]bool {
	items, lists := map[*html.Node]bool{}, map[*html.Node]bool{}
	for _, item := range j.run.recipe.Results.Item.All(v.Root) {
		items[item] = true
		for n := item.Parent; n != nil && !lists[n]; n = n.Parent {
			lists[n] = true
		}
	}
	parts, touched := map[*html.Node]bool{}, map[*html.Node]bool{}
	for todo := v.appeared(); len(todo) > 0; {
		n := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		item := n
		for item != nil && !items[item] {
			item = item.Parent
		}
		switch {
		case n.Type != html.ElementNode || hiddenPart(n):
		case lists[n]: // the page drew its list anew
			todo = slices.AppendSeq(todo, n.ChildNodes())
		case item != n:
			parts[n] = true
			fallthrough
		default:
			if item != nil {
				touched[item] = true
			}
		}
	}
	// An item that unfolds is a part of its own record.
	if len(touched) == 1 {
		for item := range touched {
			parts[item] = true
		}
	}
	return parts
}

// singleFields names the fields of one value that a page's body gives.
func (j *job) singleFields(v *view) (names []string) {
	spec := j.run.recipe.Record
	absent := spec.Rules.Read(extractors.Source{Page: v.Document}).Absent
	for _, f := range spec.Fields {
		if f.Select+f.Label != "" && !f.All && f.From != "result" && f.From != "url" && !slices.Contains(absent, f.Name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// A sieve copies what is inside some parts of a page, what is shown outside them, or both.
type sieve struct {
	parts           map[*html.Node]bool
	inside, outside bool
}

// sift returns the copy of n, and whether anything in it is kept.
func (s sieve) sift(n *html.Node, within bool) (out *html.Node, kept bool) {
	if within = within || s.parts[n] || selector.Tag(n) == "head"; within && !s.inside || !within && hiddenPart(n) {
		return nil, false
	}
	out = &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	kept = within || s.outside
	for child := range n.ChildNodes() {
		if copied, ok := s.sift(child, within); ok {
			out.AppendChild(copied)
			kept = true
		} else if child.Type == html.ElementNode {
			// An empty stand-in keeps :nth-child counting as it does in the page.
			out.AppendChild(&html.Node{Type: html.ElementNode, DataAtom: atom.Template, Data: "template"})
		}
	}
	return out, kept
}

func hiddenPart(n *html.Node) bool {
	return n.Type == html.ElementNode && selector.Has(n, "data-dredge-hidden")
}
