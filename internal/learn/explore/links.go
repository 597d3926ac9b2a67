package explore

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

// A link is one that a visitor can see.
type link struct {
	node *html.Node
	url  string
	address
	// family is the same for a link's siblings, on its own page and on others like it.
	family string
	place  string // the same for links that one part of a template writes
}

var furnitureName = regexp.MustCompile(`\b(?:nav|navbar|navigation|menu|footer|breadcrumbs?|crumbs?|sidebar|related|featured|highlights?|recent|pager|pagination)\b`)

// inFurniture reports whether n lies in a menu, a footer or the like.
func inFurniture(n *html.Node) bool {
	return closest(n, func(at *html.Node) bool {
		switch at.Data {
		case "nav", "aside":
			return true
		case "header", "footer":
			return within(at, "article", "li") == nil
		case "ul", "ol", "div", "section", "table", "p", "td":
			// A wrapper round the whole page may be named for the sidebar that it also holds.
			names := namesOf(at, "id", "class", "role")
			return furnitureName.MatchString(names) && !strings.Contains(names, "has ") && !strings.Contains(names, "with ")
		}
		return false
	}) != nil
}

func stylesText(n *html.Node) bool {
	return slices.Contains([]string{"b", "i", "u", "em", "strong", "font", "span", "small"}, n.Data)
}

// pathOf lists the tags above n, without those that only style text.
func pathOf(n *html.Node) string {
	var b strings.Builder
	for ; selector.Tag(n) != ""; n = n.Parent {
		if !stylesText(n) {
			b.WriteString(n.Data + "<")
		}
	}
	return b.String()
}

func (p *page) links() []link {
	if p.linked != nil {
		return p.linked
	}
	own := canonical(p.URL)
	for n := range selector.Elements(p.Root) {
		if n.Data != "a" && n.Data != "area" || !selector.Has(n, "href") {
			continue
		}
		raw, ok := p.Link(n)
		url := canonical(raw)
		if !ok || url == "" || url == own && strings.Contains(raw, "#") && !strings.Contains(url, "#") || n.Data == "a" && selector.Hidden(n) {
			continue
		}
		l := link{node: n, url: url, address: parseAddress(url), place: pathOf(n)}
		if inFurniture(n) {
			l.place += furnitureMark
		}
		l.family = l.place + " " + l.kind()
		p.linked = append(p.linked, l)
	}
	return p.linked
}

const furnitureMark = "furniture"

func (l link) inFurniture() bool { return strings.HasSuffix(l.place, furnitureMark) }

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, v := range all {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func distinct[T comparable](all []T) []T {
	seen := map[T]bool{}
	return filter(all, func(v T) bool {
		fresh := !seen[v]
		seen[v] = true
		return fresh
	})
}

func urlsOf(links []link) (urls []string) {
	for _, l := range links {
		urls = append(urls, l.url)
	}
	return distinct(urls)
}

func nodesOf(links []link) (nodes []*html.Node) {
	for _, l := range links {
		nodes = append(nodes, l.node)
	}
	return nodes
}

// byHref returns selectors for what the links' addresses, as written, have in common.
func byHref(links []link) (sources []string) {
	first := selector.Get(links[0].node, "href")
	for _, piece := range hrefPiece.FindAllString(first, 8) {
		if !slices.ContainsFunc(links, func(l link) bool { return !strings.Contains(selector.Get(l.node, "href"), piece) }) {
			sources = append(sources, "a[href*="+cssString(piece)+"]")
		}
	}
	return sources
}

var hrefPiece = regexp.MustCompile(`[A-Za-z_]{2,}[/=.-]`)
