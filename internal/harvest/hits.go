package harvest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/plan"
	"github.com/dredgehq/dredge/internal/selector"
)

// How long a page that has come to rest is given, beyond that, for…
const (
	changeWait      = 1500 * time.Millisecond // something that may well not come
	contentWait     = 5 * time.Second         // something that should be there
	placeholderWait = 12 * time.Second        // what it says that it is loading
)

var errBlank = errors.New("the site sent a blank page")

func blank(v *view) bool { return strings.TrimSpace(v.Text()) == "" }

// A hit is an item of a result list.
type hit struct {
	item   *html.Node
	opener *html.Node // what opens its details
	link   string     // where that leads, if it is a link
	key    string     // the same wherever and whenever the list shows it
}

// A listing is what one view of a result list shows.
type listing struct {
	hits      []hit
	signature string
	total     *plan.Total
	empty     bool // the site says that there are no hits
	loading   bool
	unopened  int // items in which `open` matches nothing
}

func (j *job) listing(v *view) listing {
	results := j.run.recipe.Results
	var l listing
	if search := j.run.recipe.Search; search != nil {
		l.total = readTotal(search.Total, v.Document)
	}
	l.empty = shown(results.Empty, v.Root) != nil || l.total != nil && l.total.N == 0 && !l.total.AtLeast
	items := results.Item.All(v.Root)
	// Hidden items are templates, other views, or those that a filter in the page has ruled out.
	if v.scripted {
		items = slices.DeleteFunc(items, selector.Hidden)
	}
	repeats := map[string]int{}
	var keys []string
	for _, item := range items {
		h := hit{item: item}
		text := selector.Text(item)
		if results.Open != nil {
			if h.opener = results.Open.First(item); h.opener == nil && slices.Contains(results.Open.All(item.Parent), item) {
				h.opener = item
			}
			if h.opener != nil {
				h.link = detailLink(v, h.opener)
			}
		}
		switch {
		case h.link == "" && v.scripted && extractors.IsPlaceholder(text):
			l.loading = true
			continue
		case h.link == "" && text == "" && !hasPicture(item), heading(item):
			continue
		case results.Open != nil && h.opener == nil:
			l.unopened++
		}
		if h.key = h.link; h.link == "" || results.SessionLinks {
			h.key = digest(text, marks(item))
			repeats[h.key]++
			h.key += "-" + strconv.Itoa(repeats[h.key])
		}
		l.hits, keys = append(l.hits, h), append(keys, h.key)
	}
	if len(keys) > 0 {
		l.signature, l.empty = digest(keys...), false
	}
	return l
}

// detailLink returns the page that an opener leads to. A link into the same page opens something in place.
func detailLink(v *view, opener *html.Node) string {
	link, _ := v.Link(opener)
	address, fragment, _ := strings.Cut(link, "#")
	own, _, _ := strings.Cut(v.URL, "#")
	if address == own && !strings.HasPrefix(fragment, "/") && !strings.HasPrefix(fragment, "!") {
		return ""
	}
	return link
}

func hasPicture(item *html.Node) bool {
	for n := range selector.Elements(item) {
		if n.Data == "img" {
			return true
		}
	}
	return item.Data == "img" || slices.ContainsFunc(item.Attr, func(a html.Attribute) bool { return strings.HasPrefix(a.Key, "data-") })
}

// heading reports whether an item is a table's row of column names.
func heading(item *html.Node) bool {
	if item.Data != "tr" {
		return false
	}
	for cell := range item.ChildNodes() {
		if cell.Type == html.ElementNode && cell.Data != "th" {
			return false
		}
	}
	return true
}

// marks returns the attributes that tell apart items with the same text.
func marks(item *html.Node) string {
	var b strings.Builder
	note := func(n *html.Node) {
		for _, a := range n.Attr {
			// A picture's address changes when it is lazily loaded, and a state when the item is opened.
			if a.Key == "href" || a.Key == "onclick" || a.Key == "alt" ||
				strings.HasPrefix(a.Key, "data-") && (strings.Contains(a.Key, "id") || strings.Contains(a.Key, "num") || strings.Contains(a.Key, "key") || strings.Contains(a.Key, "index")) && !strings.HasPrefix(a.Key, "data-dredge") {
				b.WriteString(a.Val + "\x00")
			}
		}
	}
	note(item)
	for n := range selector.Elements(item) {
		note(n)
	}
	return b.String()
}

// pager returns the control that leads to more results, or nil.
func (j *job) pager(doc *extractors.Document) *html.Node {
	s := j.run.recipe.Results.Next
	if s == nil {
		s = j.run.recipe.Results.More
	}
	if s == nil {
		return nil
	}
	for _, n := range s.Targets(doc.Root) {
		if !selector.Hidden(n) && !selector.Disabled(n) {
			return n
		}
	}
	return nil
}

// expectList wants a result list. After an action on a page that showed one, it is worth patience waiting for another.
func (j *job) expectList(before *view, patience time.Duration) want {
	results, search := j.run.recipe.Results, j.run.recipe.Search
	counted := search != nil && search.Total != nil
	var old listing
	if before != nil && before.shown != nil {
		old = j.listing(before)
	}
	w := want{kind: "list", chrome: results.Scroll || results.More != nil || results.Open == nil && j.run.rendersRecords()}
	w.judge = func(v *view) verdict {
		l := j.listing(v)
		inPlace := before != nil && before.shown != nil && v.shown != nil && v.shown.Document == before.shown.Document
		var out verdict
		switch {
		case l.loading && len(l.hits) == 0:
			out.wait = placeholderWait
		case inPlace && l.signature == old.signature && l.empty == old.empty:
			out.wait = patience
		case len(l.hits) == 0 && !l.empty && (counted || results.Empty != nil):
			out.wait = contentWait
		case len(l.hits) == 0 && !l.empty:
			out.wait, out.gaps = changeWait, "hits"
		case counted && l.total == nil && !l.empty:
			out.wait, out.gaps = changeWait, "total"
		}
		if out.wait > 0 && v.scripted && saysLoading(v.Root) {
			out.wait = placeholderWait
		}
		// Only the two readings of one page are ever compared.
		if v.plain != nil && !inPlace {
			out.reading = j.listReading(v, l)
		}
		return out
	}
	return w
}

func (j *job) listReading(v *view, l listing) string {
	rules := j.run.recipe.Record.Rules
	parts := []string{fmt.Sprint(l.total, l.empty, j.pager(v.Document) != nil)}
	for _, h := range l.hits {
		if j.run.recipe.Results.Open == nil {
			parts = append(parts, j.read(v, h.item, nil).digest())
		} else {
			parts = append(parts, h.link, string(encode(rules.ReadResult(v.Document, h.item))))
		}
	}
	return digest(parts...)
}

// saysLoading reports whether a page shows a sign that it is waiting for content.
func saysLoading(root *html.Node) bool {
	for n := range root.Descendants() {
		busy := n.Type == html.ElementNode && selector.Get(n, "aria-busy") == "true"
		if n.Type == html.TextNode && len(n.Data) > 6 && len(n.Data) < 200 && !selector.Silent(n.Parent) && extractors.IsPlaceholder(selector.Collapse(n.Data)) {
			busy, n = true, n.Parent
		}
		if busy && !selector.Hidden(n) {
			return true
		}
	}
	return false
}
