package harvest

import (
	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/selector"
)

// opened returns the view from which to read a detail that a click opened. If
// it opened in the list's page, that page may also hold the hidden dialogs of
// other records, so all that is hidden is left out, except inside what came into view.
func (v *view) opened(before *view) *view {
	if v.shown.Document != before.shown.Document {
		return v
	}
	detail := *v
	detail.inPlace = true
	detail.Document = &extractors.Document{URL: v.URL, Root: detail.prune(v.Root, before.Root, false)}
	return &detail
}

// prune copies n, given the node that stood in its place before, or nil.
func (v *view) prune(n, old *html.Node, fresh bool) *html.Node {
	out := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	if n.Type == html.ElementNode && !fresh && !hiddenPart(n) && (old == nil || hiddenPart(old) || old.Data != n.Data) {
		fresh, v.changed = true, true
	}
	var twin *html.Node
	if old != nil {
		twin = old.FirstChild
	}
	for child := range n.ChildNodes() {
		if fresh || !hiddenPart(child) {
			out.AppendChild(v.prune(child, twin, fresh))
		}
		if twin != nil {
			twin = twin.NextSibling
		}
	}
	return out
}

func hiddenPart(n *html.Node) bool {
	return n.Type == html.ElementNode && selector.Has(n, "data-dredge-hidden")
}
