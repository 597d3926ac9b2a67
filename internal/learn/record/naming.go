package record

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

const (
	maxCaption = 60
	maxContext = 8 // how many ancestors may lend a selector their name
)

var (
	identifier = regexp.MustCompile(`^[a-zA-Z][\w-]*$`)
	// fleeting matches the names that a build tool, a database or the moment's state gives.
	fleeting = regexp.MustCompile(`\d\d|\d$|\d[a-zA-Z]+\d|^(?:css|sc|jsx|ng|svelte|ember|is|has)-|(?i)(?:^|[-_])(?:active|selected|current|hover|focus(?:ed)?|open|odd|even|first|last|(?:lazy)?loaded|loading|visible|dirty|touched)$`)
	// styling matches the classes that say how a thing looks, and so nothing of what it is.
	styling = regexp.MustCompile(`^(?:(?:col|text|bg|font|border|flex|d|[mp][trblxyse]?|[wh]|justify|items|align|float|rounded|shadow)-.*|flex|block|clearfix|rounded|shadow|relative)$`)
)

func lasting(name string) bool { return identifier.MatchString(name) && !fleeting.MatchString(name) }

func classes(n *html.Node) []string {
	return slices.DeleteFunc(strings.Fields(selector.Get(n, "class")), func(class string) bool { return !lasting(class) || styling.MatchString(class) })
}

// tag is n's name as CSS can spell it.
func tag(n *html.Node) string {
	if !identifier.MatchString(n.Data) {
		return "*"
	}
	return n.Data
}

func attribute(name, value string) string {
	if !identifier.MatchString(value) {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	return "[" + name + "=" + value + "]"
}

// names returns the selectors that n has in its own right, the most lasting first and its bare tag last.
func names(n *html.Node) (all []string) {
	if id := selector.Get(n, "id"); lasting(id) {
		all = append(all, "#"+id)
	}
	for _, key := range []string{"itemprop", "property", "name", "data-field", "data-testid", "data-test"} {
		if value := selector.Get(n, key); value != "" && (lasting(value) || key == "name" || key == "property") {
			all = append(all, tag(n)+attribute(key, value))
		}
	}
	own := classes(n)
	for _, class := range own {
		all = append(all, tag(n)+"."+class)
	}
	if len(own) > 1 {
		all = append(all, tag(n)+"."+strings.Join(own, "."))
	}
	return append(all, tag(n))
}

// meaningful are the tags that say enough alone.
var meaningful = strings.Fields("h1 main article aside nav header footer figure figcaption table form dialog")

// telling is names without a bare tag that would match by luck.
func telling(n *html.Node) []string {
	all := names(n)
	if slices.Contains(meaningful, n.Data) {
		return all
	}
	return all[:len(all)-1]
}

// ancestors yields the elements above n and below scope, which may be nil.
func ancestors(n, scope *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for at := n.Parent; at != scope && selector.Tag(at) != "" && yield(at); {
			at = at.Parent
		}
	}
}

// byName returns selectors for n, within scope, that count no siblings.
func byName(n, scope *html.Node) []string {
	all, depth := telling(n), 0
	for above := range ancestors(n, scope) {
		if depth++; depth > maxContext || above.Data == "body" {
			break
		}
		for _, outer := range telling(above) {
			for _, inner := range names(n) {
				all = append(all, outer+" "+inner)
			}
			if above == n.Parent {
				all = append(all, outer+" > "+tag(n))
			}
		}
	}
	return all
}

// byPlace returns selectors that count siblings, from ever higher ancestors.
func byPlace(n, scope *html.Node) (all []string) {
	path := place(n)
	for above := range ancestors(n, scope) {
		for _, outer := range telling(above) {
			all = append(all, outer+" > "+path)
		}
		if above.Data == "body" {
			all = append(all, "body > "+path)
		}
		path = place(above) + " > " + path
	}
	if scope != nil {
		path = "> " + path
	}
	return append(all, path)
}

func place(n *html.Node) string {
	position, count := 0, 0
	for sibling := range n.Parent.ChildNodes() {
		if selector.Tag(sibling) == n.Data {
			count++
		}
		if sibling == n {
			position = count
		}
	}
	if count == 1 {
		return tag(n)
	}
	return fmt.Sprintf("%s:nth-of-type(%d)", tag(n), position)
}

// choose returns the first of the candidates that is a selector and is good, or "".
func choose(good func(*selector.Selector) bool, candidates ...[]string) string {
	for _, candidate := range slices.Concat(candidates...) {
		if s, err := selector.Parse(candidate); err == nil && good(s) {
			return candidate
		}
	}
	return ""
}

// matches is All for a selector that choose has returned.
func matches(source string, scope *html.Node) []*html.Node {
	s, err := selector.Parse(source)
	if err != nil {
		return nil
	}
	return s.All(scope)
}

func rootOf(n *html.Node) *html.Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

func within(n, outer *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}

// hits reports whether a harvest that acts on a selector acts on n.
func hits(n *html.Node) func(*selector.Selector) bool {
	root := rootOf(n)
	return func(s *selector.Selector) bool {
		all := s.Targets(root)
		return len(all) > 0 && within(all[0], n)
	}
}

// prefixed makes selectors of the texts that are short enough for a caption.
func prefixed(prefix string, texts ...string) (all []string) {
	for _, text := range texts {
		if text = selector.Collapse(text); text != "" && len(text) <= maxCaption {
			all = append(all, prefix+text)
		}
	}
	return all
}

// captions returns the words by which a person knows a link or a button.
func captions(n *html.Node) []string {
	texts := []string{selector.Text(n), selector.Get(n, "aria-label"), selector.Get(n, "alt")}
	if n.Data == "input" {
		texts = append(texts, selector.Get(n, "value"))
	}
	for _, img := range matches("img", n) {
		texts = append(texts, selector.Get(img, "alt"))
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// clickTarget names something to click. A caption with a number in it, as in "Show 120 results", does not last.
func clickTarget(n *html.Node) string {
	words := slices.DeleteFunc(captions(n), hasDigit)
	return choose(hits(n), prefixed("text=", words...), byName(n, nil), byPlace(n, nil))
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// controlTarget names a form's control or, for a radio button, its group.
func controlTarget(n *html.Node) string {
	root := rootOf(n)
	if name := selector.Get(n, "name"); isType(n, "radio") && name != "" {
		return "input" + attribute("name", name)
	}
	var labels []string
	for _, label := range matches("label", root) {
		if id := selector.Get(n, "id"); id != "" && selector.Get(label, "for") == id || within(n, label) {
			labels = append(labels, trimLabel(firstText(label)), trimLabel(selector.Text(label)))
		}
	}
	labels = append(labels, selector.Get(n, "aria-label"))
	var box []string
	if name := selector.Get(n, "name"); isType(n, "checkbox") && name != "" {
		box = []string{"input" + attribute("name", name) + attribute("value", selector.Get(n, "value"))}
	}
	only := func(s *selector.Selector) bool { return len(s.All(root)) == 1 && hits(n)(s) }
	if target := choose(only, prefixed("label=", labels...), telling(n), box, prefixed("label=", selector.Get(n, "placeholder")), byName(n, nil)); target != "" {
		return target
	}
	return choose(hits(n), byPlace(n, nil))
}

func isType(n *html.Node, kind string) bool {
	return n.Data == "input" && strings.EqualFold(selector.Get(n, "type"), kind)
}

func trimLabel(text string) string { return strings.TrimRight(selector.Collapse(text), " :*：") }

func firstText(n *html.Node) string {
	for d := range n.Descendants() {
		if d.Type == html.TextNode && selector.Collapse(d.Data) != "" {
			return d.Data
		}
	}
	return ""
}
