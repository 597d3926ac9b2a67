package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z][\w-]{0,39}$`)
	// Names that a build makes up, that count, or that say only how a thing looks or what state it is in.
	passingName = regexp.MustCompile(`^(?:css|sc|jsx|svelte|ng|emotion|styled|ember|jss|mui|data-v)-|\d\d\d|\d[A-Za-z]+\d|[-_]\d+$|[a-z]\d+$|__\w*(?:\d|[A-Z]\w*[A-Z])|` +
		`^(?:is|has|col|[mp][trblxy]?|[whd]|text|bg|flex|items|justify|gap|border|font|rounded|shadow)-|` +
		`^(?:odd|even|alt|first|last|active|current|selected|open|show|focus|hover|visible|clearfix|flex|block|relative|loaded)$`)
	camelHumps = regexp.MustCompile(`[A-Z][a-z]?[A-Z]`)
)

func lasting(name string) bool {
	return plainName.MatchString(name) && !passingName.MatchString(name) && (name == strings.ToUpper(name) || !camelHumps.MatchString(name))
}

func cssString(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(selector.Collapse(s)) + `"`
}

func byAttribute(n *html.Node, name string) string {
	value := selector.Get(n, name)
	if !plainName.MatchString(value) {
		value = cssString(value)
	}
	return "[" + name + "=" + value + "]"
}

// marksOf returns the simple selectors of n other than its tag, the most lasting first.
func marksOf(n *html.Node) (marks []string) {
	if id := selector.Get(n, "id"); lasting(id) {
		marks = append(marks, "#"+id)
	}
	for class := range strings.FieldsSeq(selector.Get(n, "class")) {
		if lasting(class) && len(marks) < 4 {
			marks = append(marks, "."+class)
		}
	}
	for _, name := range []string{"data-testid", "itemprop", "role"} {
		if lasting(selector.Get(n, name)) {
			marks = append(marks, byAttribute(n, name))
		}
	}
	return marks
}

func tagOf(n *html.Node) string {
	if strings.ContainsAny(n.Data, ":.") {
		return "*"
	}
	return n.Data
}

// candidates returns selectors that match n, the shortest and most lasting first.
func candidates(n *html.Node) []string {
	tag, marks := tagOf(n), marksOf(n)
	all := slices.Clone(marks)
	for _, mark := range marks {
		all = append(all, tag+mark)
	}
	own := append(slices.Clone(marks), tag)
	var direct, bare []string
	chain := tag
	for at, depth := n.Parent, 0; selector.Tag(at) != "" && at.Data != "html" && depth < 8; at, depth = at.Parent, depth+1 {
		for _, outer := range marksOf(at) {
			for _, inner := range own {
				all = append(all, outer+" "+inner)
			}
			direct = append(direct, outer+" > "+chain)
		}
		chain = tagOf(at) + " > " + chain
		bare = append(bare, tagOf(at)+" "+tag, chain)
	}
	return slices.Concat(all, direct, []string{tag}, bare)
}

// byPosition is the last resort: n's place below the nearest ancestor with an id.
func byPosition(n *html.Node) string {
	var steps []string
	for ; selector.Tag(n) != "" && n.Data != "html"; n = n.Parent {
		if id := selector.Get(n, "id"); lasting(id) {
			steps = append(steps, "#"+id)
			break
		}
		if n.Data == "body" {
			steps = append(steps, "body")
			break
		}
		place := 1
		for before := n.PrevSibling; before != nil; before = before.PrevSibling {
			if selector.Tag(before) == n.Data {
				place++
			}
		}
		steps = append(steps, fmt.Sprintf("%s:nth-of-type(%d)", tagOf(n), place))
	}
	slices.Reverse(steps)
	return strings.Join(steps, " > ")
}

func matches(source string, scope *html.Node) []*html.Node {
	s, err := selector.Parse(source)
	if err != nil {
		return nil
	}
	return s.All(scope)
}

// targets returns the shown elements that a step with this selector would act on.
func targets(source string, scope *html.Node) []*html.Node {
	s, err := selector.Parse(source)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(s.Targets(scope), selector.Hidden)
}

// nameOne returns a selector for n alone, trying the preferred ones first.
func nameOne(root, n *html.Node, preferred ...string) string {
	for _, source := range slices.Concat(preferred, candidates(n)) {
		found := targets(source, root)
		// A click by text prefers buttons, so a menu's link with the same words does no harm.
		if len(found) > 0 && found[0] == n && (len(found) == 1 || strings.HasPrefix(source, "text=") && n.Data != "a") {
			return source
		}
	}
	return byPosition(n)
}

// nameControl names a control or a button as a person would, where that is unambiguous.
func nameControl(root, n *html.Node) string {
	var preferred []string
	if marks := marksOf(n); len(marks) > 0 && marks[0][0] == '#' {
		preferred = marks[:1]
	}
	if text := caption(n); clickable(n) && text != "" && len(text) < 60 {
		preferred = append(preferred, "text="+text)
	}
	if selector.Get(n, "name") != "" {
		preferred = append(preferred, byAttribute(n, "name"))
	}
	if label := labelOf(root, n); label != "" && len(label) < 60 {
		preferred = append(preferred, "label="+label)
	}
	return nameOne(root, n, preferred...)
}

// A sample is the elements that a selector has to match on one page.
type sample struct {
	root *html.Node
	want []*html.Node
}

// nameAll returns the selector that misses the fewest wanted elements and, of those, matches the fewest others.
func nameAll(samples []sample, lastResorts ...string) string {
	samples = slices.Clone(samples)
	slices.SortStableFunc(samples, func(a, b sample) int { return len(b.want) - len(a.want) })
	model := samples[0].want[0]
	// An element's own id cannot name its siblings on other pages.
	all := slices.DeleteFunc(candidates(model), func(s string) bool {
		id := selector.Get(model, "id")
		return id != "" && strings.HasSuffix(s, "#"+id)
	})
	samples = spread(samples, 30)
	best, bestMissed, bestExtra := "", 0, 0
	for _, source := range append(all, lastResorts...) {
		missed, extra := 0, 0
		for _, s := range samples {
			wanted := setOf(s.want)
			missed += len(wanted)
			for _, n := range matches(source, s.root) {
				if wanted[n] {
					missed--
				} else if !selector.Hidden(n) && !isHeadingRow(n) {
					extra++
				}
			}
		}
		if best == "" || missed < bestMissed || missed == bestMissed && extra < bestExtra {
			best, bestMissed, bestExtra = source, missed, extra
		}
		if missed+extra == 0 {
			break
		}
	}
	return best
}

// isHeadingRow reports whether n is a row of column names, which a harvest passes over.
func isHeadingRow(n *html.Node) bool {
	return n.Data == "tr" && len(matches("td", n)) == 0
}

func setOf[T comparable](all []T) map[T]bool {
	set := make(map[T]bool, len(all))
	for _, v := range all {
		set[v] = true
	}
	return set
}

// spread returns up to limit of all, evenly spaced and beginning with the first.
func spread[T any](all []T, limit int) []T {
	if len(all) <= limit {
		return all
	}
	some := make([]T, limit)
	for i := range some {
		some[i] = all[i*len(all)/limit]
	}
	return some
}
