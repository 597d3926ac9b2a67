package explore

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

// A list is what is known of a site's result pages.
type list struct {
	model link    // one hit's link
	pages []*page // that show hits
	seen  []string

	turnKey, turn string // "next", "more" or "scroll", and its value
	walked        int    // the most hits that one list gave
	ended         bool   // and that list was read to its end

	total, empty string // selectors
	stated       int    // the total of the first list
	cap          int
}

func (h *hunt) isRecord(l link) bool {
	return h.examples[l.url] || slices.ContainsFunc(h.shapes, func(s shape) bool { return s.fits(l.address) })
}

// groups returns a page's links to records by their place, the likeliest result list first.
func (h *hunt) groups(p *page) [][]link {
	var groups [][]link
	index := map[string]int{}
	for _, l := range h.recordLinks(p) {
		if _, ok := index[l.place]; !ok {
			index[l.place], groups = len(groups), append(groups, nil)
		}
		groups[index[l.place]] = append(groups[index[l.place]], l)
	}
	weight := func(group []link) int {
		n := len(urlsOf(group))
		if h.hasExample(group) {
			n *= 2
		}
		if !group[0].inFurniture() {
			n *= 10
		}
		return n
	}
	slices.SortStableFunc(groups, func(a, b []link) int { return weight(b) - weight(a) })
	return groups
}

func (h *hunt) hasExample(links []link) bool {
	return slices.ContainsFunc(links, func(l link) bool { return h.examples[l.url] })
}

// listOn returns the list that a page shows, or nil. Links that before
// showed just so are highlights, unless they are paged or newly counted.
func (h *hunt) listOn(p, before *page) *list {
	for _, group := range h.groups(p) {
		old := before != nil && slices.ContainsFunc(h.groups(before), func(old []link) bool { return slices.Equal(urlsOf(old), urlsOf(group)) })
		if !old || pagerOn(p, group) != "" || !h.countsAsBefore(p, before) {
			l := &list{model: group[0]}
			h.add(l, p)
			return l
		}
	}
	return nil
}

// hits returns a list's links on a page. They may differ from the examples in a part that those share by chance.
func (h *hunt) hits(l *list, p *page) []link {
	if shaped := filter(h.recordLinks(p), func(k link) bool { return k.place == l.model.place }); len(shaped) > 0 {
		return shaped
	}
	return filter(p.links(), func(k link) bool { return k.family == l.model.family })
}

// add notes a page's hits, and returns how many are new.
func (h *hunt) add(l *list, p *page) int {
	hits, before := h.hits(l, p), len(l.seen)
	if len(hits) > 0 {
		l.pages, l.seen = append(l.pages, p), distinct(append(l.seen, urlsOf(hits)...))
	}
	return len(l.seen) - before
}

// itemsOf returns for each link the largest element that holds no other hit.
func itemsOf(hits []link) []*html.Node {
	const several = "several"
	holds := map[*html.Node]string{}
	for _, l := range hits {
		for n := l.node; n != nil; n = n.Parent {
			if url, ok := holds[n]; !ok {
				holds[n] = l.url
			} else if url != l.url {
				holds[n] = several
			}
		}
	}
	var items []*html.Node
	for _, l := range hits {
		n, item := l.node, l.node
		for holds[n.Parent] == l.url && selector.Tag(n.Parent) != "" && !slices.Contains([]string{"body", "main", "ul", "ol", "tbody"}, n.Parent.Data) {
			if n = n.Parent; !stylesText(n) {
				item = n
			}
		}
		items = append(items, item)
	}
	return items
}

// name returns the selectors of a list's items and of the link in each.
func (h *hunt) name(l *list) (item, open string) {
	if l.model.place == clickedScheme {
		return h.clicked.item, h.clicked.open
	}
	// A hit that is alone in its row or on its page seems larger than it is, so the smallest counts.
	path := ""
	for _, p := range l.pages {
		for _, n := range itemsOf(h.hits(l, p)) {
			if own := pathOf(n); len(own) > len(path) {
				path = own
			}
		}
	}
	var samples []sample
	var all []link
	leads := map[*html.Node]string{}
	pageOf := map[*html.Node]*page{}
	for _, p := range l.pages {
		s, hits := sample{root: p.Root}, h.hits(l, p)
		for _, hit := range hits {
			n := closest(hit.node, func(n *html.Node) bool { return pathOf(n) == path && strings.HasPrefix(path, n.Data+"<") })
			if n != nil && leads[n] == "" {
				s.want, leads[n], pageOf[n] = append(s.want, n), hit.url, p
			}
		}
		samples, all = append(samples, s), append(all, hits...)
	}
	var lastResorts []string
	tag, _, _ := strings.Cut(path, "<")
	for _, href := range append(byHref(all), "a") {
		if tag == "a" {
			lastResorts = append(lastResorts, href)
		} else {
			lastResorts = append(lastResorts, tag+":has("+href+")", tag+":has("+href+"):not(:has("+tag+"))")
		}
	}
	item = nameAll(samples, lastResorts...)
	open, fewest := "a", len(leads)+1
	for _, source := range slices.Concat([]string{"a"}, marksOf(l.model.node), byHref(all), candidates(l.model.node), []string{byPlaceIn(l.model.node, path)}) {
		wrong := 0
		for n, url := range leads {
			opener := n
			if found := matches(source, n); len(found) > 0 {
				opener = found[0]
			} else if n.Data != "a" {
				opener = nil
			}
			if to, _ := pageOf[n].Link(opener); canonical(to) != url {
				wrong++
			}
		}
		if wrong < fewest {
			open, fewest = source, wrong
		}
		if wrong == 0 {
			break
		}
	}
	return item, open
}

// byPlaceIn names n by its position in the item, whose path is given.
func byPlaceIn(n *html.Node, path string) string {
	steps, depth := strings.Split(byPosition(n), " > "), 0
	for ; selector.Tag(n) != "" && pathOf(n) != path; n = n.Parent {
		depth++
	}
	return "> " + strings.Join(steps[max(0, len(steps)-max(depth, 1)):], " > ")
}
