package explore

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/selector"
)

const counted = `results?|records?|hits?|match|items?|objects?|works?|artworks?|entries|documents?|photographs?|ergebnis|treffer|objekte?|werke|` +
	`résultats?|notices?|objets?|œuvres?|resulta|registros?|obras?|risultat|oper[ae]`

var (
	countWords = regexp.MustCompile(`(?i)\d\+? (?:\pL+ )?(?:` + counted + `)|(?:` + counted + `|total|found)\pL* ?[:(] ?\d|\d (?:of|von|sur|van|de|di) (?:about )?\d`)
	foundWords = regexp.MustCompile(`(?i)found|result|match|hits|showing|treffer|ergebnis|résultat|gevonden|\d of \d`)
	countName  = regexp.MustCompile(`total|count\b|\bhits\b|summary|num ?(?:results|found)|\bsize\b`)
	capWords   = regexp.MustCompile(`(?i)(?:only the first|limited to(?: the first)?|a maximum of|at most|nur die ersten|alleen de eerste|seuls les) (\d[\d,.]*\d)`)
	noneWords  = regexp.MustCompile(`(?i)\bno (?:\pL+ )?(?:` + counted + `)|nothing (?:was )?(?:found|match)|(?:did not|didn.t|could not|couldn.t) (?:match|find|return)|` +
		`keine \pL*(?:treffer|ergebnis|objekte)|nichts gefunden|aucune? |geen (?:resulta|objecten)|niets gevonden|sin resultados|no se (?:han )?encontr|nessun`)
)

// A count is a number of records that a page states.
type count struct {
	node   *html.Node
	source string
	extractors.Total
	score int
}

// shortTexts calls visit for the shown elements that hold a line at most, inner ones first.
func shortTexts(root *html.Node, visit func(n *html.Node, text string)) {
	var size func(n *html.Node) int
	size = func(n *html.Node) (total int) {
		if n.Type == html.TextNode {
			return len(strings.TrimSpace(n.Data))
		}
		for child := range n.ChildNodes() {
			if !selector.Silent(child) && child.Data != "select" || child.Type == html.TextNode {
				total += size(child)
			}
		}
		if total > 0 && total < 200 && n.Type == html.ElementNode && n.Data != "html" && n.Data != "body" && !selector.Hidden(n) {
			visit(n, selector.Text(n))
		}
		return total
	}
	size(root)
}

// countsOn returns the numbers outside the hits that may count records, the likeliest total first.
func (h *hunt) countsOn(p *page) (counts []count) {
	hits := setOf(nodesOf(h.recordLinks(p)))
	var items map[*html.Node]bool
	if groups := h.groups(p); len(groups) > 0 && len(urlsOf(groups[0])) > 1 {
		items = setOf(itemsOf(groups[0]))
	}
	covered := map[*html.Node]bool{}
	shortTexts(p.Root, func(n *html.Node, text string) {
		if !hasDigit(text) || covered[n] || len(counts) >= 40 || within(n, "a", "label", "button", "footer") != nil ||
			closest(n, func(n *html.Node) bool { return items[n] || hits[n] }) != nil || len(matches("a, select", n)) > 2 {
			return
		}
		total, ok := extractors.ParseTotal(text)
		named := countName.MatchString(namesOf(n, "id", "class"))
		if !ok || !named && !countWords.MatchString(text) {
			return
		}
		c := count{node: n, Total: total, source: nameText(p, n, foundWords.FindString(text))}
		if named {
			c.score += 2
		}
		if line := selector.Text(n.Parent); foundWords.MatchString(text) || len(line) < 200 && foundWords.MatchString(line) {
			c.score += 3
		}
		// A filter's entries have counts of their own.
		if within(n, "li", "aside") != nil {
			c.score -= 4
		}
		counts = append(counts, c)
		for at := n; at != nil; at = at.Parent {
			covered[at] = true
		}
	})
	slices.SortStableFunc(counts, func(a, b count) int { return b.score - a.score })
	return counts
}

// nameText names an element that is read, where the first match counts even if it is hidden.
func nameText(p *page, n *html.Node, words string) string {
	sources := filter(candidates(n), func(s string) bool { return strings.ContainsAny(s, "#.[") })
	if words != "" && !hasDigit(words) {
		sources = slices.Insert(sources, len(marksOf(n)), tagOf(n)+":contains("+cssString(words)+")")
	}
	for _, source := range append(sources, candidates(n)...) {
		if found := matches(source, p.Root); len(found) > 0 && found[0] == n && !slices.ContainsFunc(found, func(m *html.Node) bool { return selector.Text(m) != selector.Text(n) }) {
			return source
		}
	}
	return byPosition(n)
}

// stands reports whether another page shows the same number in the same place.
func (c count) stands(other *page) bool {
	return other != nil && slices.ContainsFunc(targets(c.source, other.Root), func(n *html.Node) bool {
		total, ok := extractors.ParseTotal(selector.Text(n))
		return ok && total == c.Total
	})
}

func (h *hunt) countsAsBefore(p, before *page) bool {
	return !slices.ContainsFunc(h.countsOn(p), func(c count) bool { return c.N > 0 && !c.stands(before) })
}

// readCounts finds a list's total and its cap. A number that also stands on other, which has other hits or none, is no total.
func (h *hunt) readCounts(l *list, other *page) {
	first := l.pages[0]
	shown, total := len(urlsOf(h.hits(l, first))), count{}
	for _, c := range h.countsOn(first) {
		if c.N >= shown && !c.stands(other) {
			l.total, l.stated, total = c.source, c.N, c
			break
		}
	}
	stated := 0
	if m := capWords.FindStringSubmatch(selector.Text(first.Root)); m != nil {
		limit, _ := extractors.ParseTotal(m[1])
		stated = limit.N
	}
	switch {
	case l.ended && (l.stated > l.walked && !total.About || total.AtLeast || stated == l.walked):
		l.cap = l.walked
	case !l.ended && stated >= l.walked && (l.total == "" || stated <= l.stated):
		l.cap = stated
	case l.ended && l.total == "" && l.walked%50 == 0:
		l.cap = l.walked
		h.note("The list ended at just %d hits and states no total, so that is taken for the most that the site shows.", l.cap)
	}
}

// sizeOn returns a selector for the size of the whole database. whole is the total of a search for everything, or 0.
func (h *hunt) sizeOn(p *page, l *list, whole int) string {
	var best count
	for _, c := range h.countsOn(p) {
		if c.N == whole && whole > 0 {
			return c.source
		}
		if c.N > best.N && c.N >= max(l.stated, len(l.seen)) && c.score >= 0 {
			best = c
		}
	}
	if best.node != nil && whole > 0 {
		h.note("%s says %q, but a search for everything finds %d. If all should be there, add expect: %s to search.", p.URL, selector.Text(best.node), whole, scalar(best.source))
		return ""
	}
	return best.source
}

// noneOn returns a selector for the words by which p says that nothing was found for query.
func noneOn(p *page, l *list, query string) (source string) {
	shortTexts(p.Root, func(n *html.Node, text string) {
		words := noneWords.FindString(text)
		if source != "" || words == "" {
			return
		}
		sources := marksOf(n)
		// A class such as "message" is also worn by "Loading…" and by errors, which must not pass for an empty list.
		sources = filter(sources, emptyName.MatchString)
		if query == "" || !strings.Contains(text, query) {
			sources = append(sources, "text="+text)
		}
		for _, s := range append(sources, tagOf(n)+":contains("+cssString(words)+")") {
			if source == "" && len(targets(s, p.Root)) > 0 && len(targets(s, l.pages[0].Root)) == 0 {
				source = s
			}
		}
	})
	return source
}

var emptyName = regexp.MustCompile(`(?i)empty|nothing|none|zero|no[-_]?(?:res|hit|match|rec|item)|not[-_]?found`)
