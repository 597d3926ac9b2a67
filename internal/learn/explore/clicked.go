package explore

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

// A hit that only a script can open stands in as a link, with its text for an address.
const clickedScheme = "click:"

// A clicked says which elements are hits without links, and what in each opens it.
type clicked struct{ item, open string }

// recordLinks returns the links of p that lead to pages like the examples.
func (h *hunt) recordLinks(p *page) []link {
	links := filter(p.links(), h.isRecord)
	for _, n := range targets(h.clicked.item, p.Root) {
		links = append(links, link{node: n, url: clickedScheme + selector.Text(n), place: clickedScheme})
	}
	return links
}

// repeated returns the longest run of like siblings that have text and no links.
func repeated(p *page) (longest []*html.Node) {
	for parent := range selector.Elements(p.Root) {
		runs := map[string][]*html.Node{}
		for n := range parent.ChildNodes() {
			if n.Type != html.ElementNode || !slices.Contains([]string{"li", "tr", "div", "article", "figure", "a"}, n.Data) && !strings.Contains(n.Data, "-") {
				continue
			}
			key := n.Data + strings.Join(filter(marksOf(n), func(mark string) bool { return mark[0] != '#' }), "")
			if !isHeadingRow(n) {
				runs[key] = append(runs[key], n)
			}
			if run := runs[key]; len(run) > max(2, len(longest)) && mayBeHit(p, run[0]) && mayBeHit(p, n) {
				longest = run
			}
		}
	}
	return longest
}

func mayBeHit(p *page, n *html.Node) bool {
	_, leads := p.Link(n)
	return !leads && !selector.Hidden(n) && !inFurniture(n) && selector.Text(n) != "" && mayPress(n) && len(matches("input, select, textarea, form", n)) == 0
}

// tryClicking finds out whether p, the page last opened, lists hits that a click opens. It leaves the tab elsewhere.
func (h *hunt) tryClicking(ctx context.Context, p *page) bool {
	if p.shown == nil || h.clicked.item != "" {
		return false
	}
	items := repeated(p)
	if len(items) == 0 {
		return false
	}
	// The title is pressed, since the middle of a card may be a button that does something else.
	opener, open := items[0], ":scope"
	for _, source := range []string{"a", "h2, h3, h4", "[class*=title]", "img", "td"} {
		if found := targets(source, items[0]); len(found) > 0 {
			opener, open = found[0], source
			break
		}
	}
	if otherPurpose.MatchString(selector.Text(opener)) || len(shownIn(opener, isButton)) > 0 || within(opener, "button") != nil {
		return false
	}
	h.attempt("a click on %q", clip(selector.Text(items[0]), 40))
	opened := func(now *page) bool {
		url := canonical(now.URL)
		return url != canonical(p.URL) && h.isRecord(link{url: url, address: parseAddress(url)})
	}
	now, err := h.click(ctx, p, byPosition(opener), opened)
	if err != nil || !opened(now) {
		return false
	}
	h.clicked = clicked{nameAll([]sample{{p.Root, items}}), open}
	return true
}
