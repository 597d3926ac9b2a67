package learn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

// A path is a selector for one element, with the cost of relying on it.
type path struct {
	css  string
	cost float64
	kind kind
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	// generated matches the names that a build or a database makes up.
	generated = regexp.MustCompile(`\d{3}|^(?:css|sc|jsx|svelte|ng|ember|id)-|^_|[a-z]\d+[a-z]+\d|__[A-Za-z0-9]*\d[A-Za-z0-9]*$`)
	// cosmetic matches the classes that tell of looks or state, and not of content.
	cosmetic = regexp.MustCompile(`^(?:active|current|selected|odd|even|first|last|row|col|clearfix|container|flex|grid|block|bold|left|right|center)$|` +
		`^(?:col|[mp][trblxyse]?|[wh]|d|text|font|bg|is|has|flex|gap|align|justify|items|float)-`)
)

// names returns the ways to name an element by what its author wrote on it.
func names(n *html.Node) (found []path) {
	tag := selector.Tag(n)
	if !identifier.MatchString(tag) {
		return nil
	}
	if id := selector.Get(n, "id"); identifier.MatchString(id) && !generated.MatchString(id) {
		found = append(found, path{"#" + id, costName, byName})
	}
	for _, a := range n.Attr {
		telling := slices.Contains([]string{"itemprop", "property", "rel", "role", "name", "accesskey", "data-field", "data-testid", "data-label", "data-name"}, a.Key)
		if telling && identifier.MatchString(strings.NewReplacer(":", "", " ", "").Replace(a.Val)) && !generated.MatchString(a.Val) {
			value := a.Val
			if !identifier.MatchString(value) {
				value = `"` + value + `"`
			}
			found = append(found, path{fmt.Sprintf("%s[%s=%s]", tag, a.Key, value), costName, byName})
		}
	}
	classes := strings.Fields(selector.Get(n, "class"))
	for _, class := range classes[:min(len(classes), 4)] {
		cost := costName
		switch {
		case !identifier.MatchString(class):
			continue
		case generated.MatchString(class):
			cost += 3
		case cosmetic.MatchString(class):
			cost += 1.5
		}
		found = append(found, path{"." + class, cost + 0.05, byName}, path{tag + "." + class, cost + 0.1, byName})
	}
	return found
}

// bare names an element by its tag alone, which says more of some than of others.
func bare(n *html.Node) path {
	tag := selector.Tag(n)
	switch tag {
	case "h1":
		return path{tag, costName - 0.1, byName}
	case "title", "h2", "h3", "figcaption", "caption", "time", "cite", "address", "small", "blockquote", "main", "article", "figure":
		return path{tag, costStructure, byStructure}
	}
	return path{tag, costStructure + 1, byStructure}
}

func ancestors(n *html.Node, most int) (list []*html.Node) {
	for n = n.Parent; n != nil && n.Type == html.ElementNode && n.Data != "html" && len(list) < most; n = n.Parent {
		list = append(list, n)
	}
	return list
}

func elementBefore(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

// paths returns selectors that match n, and perhaps other elements too.
func paths(n *html.Node) []path {
	own := append(names(n), bare(n))
	found := slices.Clone(own)
	join := func(outer path, combinator string, inner path, extra float64) {
		cost := (outer.cost+inner.cost)/2 + extra
		if outer.kind == byStructure && inner.kind == byStructure {
			cost = min(cost, costStructure+extra)
		}
		found = append(found, path{outer.css + combinator + inner.css, cost, min(outer.kind, inner.kind)})
	}
	steps := selector.Tag(n)
	for depth, above := range ancestors(n, 7) {
		outers := names(above)
		if depth < 2 || bare(above).cost <= costStructure {
			outers = append(outers, bare(above))
		}
		for _, outer := range outers {
			if strings.HasPrefix(outer.css, above.Data+".") {
				continue
			}
			for _, inner := range own {
				join(outer, " ", inner, 0.2+0.1*float64(depth))
			}
			if depth < 3 {
				join(outer, " > ", path{steps, bare(n).cost, bare(n).kind}, 0.3+0.15*float64(depth))
			}
		}
		steps = above.Data + " > " + steps
	}
	inside := ""
	for _, at := range append([]*html.Node{n}, ancestors(n, 2)...) {
		if before := elementBefore(at); before != nil {
			for _, outer := range append(names(before), bare(before)) {
				found = append(found, path{outer.css + " + " + at.Data + inside, max(outer.cost+2, costStructure+0.8), byStructure})
			}
		}
		inside = " " + selector.Tag(n)
	}
	return append(found, positions(n)...)
}

// positions count an element's place below each named ancestor, from the front and from the back.
func positions(n *html.Node) (found []path) {
	for _, fromEnd := range []bool{false, true} {
		steps, cost := "", costPosition
		for at := n; at.Parent != nil && at.Parent.Type == html.ElementNode && len(found) < 16; at = at.Parent {
			before, after := 0, 0
			for s := at.PrevSibling; s != nil; s = s.PrevSibling {
				before += btoi(selector.Tag(s) == at.Data)
			}
			for s := at.NextSibling; s != nil; s = s.NextSibling {
				after += btoi(selector.Tag(s) == at.Data)
			}
			step := at.Data
			switch {
			case before+after == 0:
			case fromEnd && after < before:
				step, cost = fmt.Sprintf("%s:nth-last-of-type(%d)", step, after+1), cost+0.1*float64(after)
			default:
				step, cost = fmt.Sprintf("%s:nth-of-type(%d)", step, before+1), cost+0.1*float64(min(before, 5))
			}
			steps, cost = " > "+step+steps, cost+0.1
			if named := names(at.Parent); len(named) > 0 {
				found = append(found, path{named[0].css + steps, cost, byPosition})
			} else if at.Parent.Data == "body" || at == n {
				found = append(found, path{at.Parent.Data + steps, cost + 0.3, byPosition})
			}
		}
	}
	return found
}

// textPaths name a run of bare text by the element before it, or by the one that it opens.
// What stands in other elements of the line then cannot disturb a pattern.
func textPaths(text *html.Node) (found []path) {
	step := func(n *html.Node) string {
		for class := range strings.FieldsSeq(selector.Get(n, "class")) {
			if identifier.MatchString(class) && !generated.MatchString(class) {
				return fmt.Sprintf(`%s[contains(@class,"%s")]`, n.Data, class)
			}
		}
		return n.Data
	}
	parent := "xpath=//" + step(text.Parent)
	before := elementBefore(text)
	if before == nil {
		if text.NextSibling == nil {
			return nil
		}
		return []path{{parent + "/text()[1]", costStructure + 2.5, byStructure}}
	}
	place := 1
	for s := before.PrevSibling; s != nil; s = s.PrevSibling {
		place += btoi(selector.Tag(s) == before.Data)
	}
	if place > 1 || before.Data == "br" {
		return []path{{fmt.Sprintf("%s/%s[%d]/following-sibling::text()[1]", parent, before.Data, place), costPosition - 1, byPosition}}
	}
	return []path{{parent + "/" + step(before) + "/following-sibling::text()[1]", costStructure + 0.3, byStructure}}
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}
