package learn

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/selector"
)

const maxProposed = 40

var (
	dublinCoreName = regexp.MustCompile(`(?i)^dc(?:terms)?[.:](.+)`)
	openGraphName  = regexp.MustCompile(`^og:(title|description)$`)
	// notOfTheWork matches the JSON-LD paths that tell of the page and its pictures.
	notOfTheWork = regexp.MustCompile(`(?i)^(?:url|image|thumbnail|logo|sameAs|potentialAction|breadcrumb|isPartOf|mainEntityOfPage|itemListElement)|\.`)
	camelHump    = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	leadingLabel = regexp.MustCompile(`^(\p{Lu}[^:：.,;|\d]{1,30})[:：](?:\s|$)`)
)

// propose returns the fields that the page announces itself, each value once.
func propose(p *page, further []*page) (fields []Field) {
	taken := map[string]bool{}
	add := func(name string, rule extractors.Field, k kind) {
		name = slug(name)
		every := rule
		every.All = true
		if rule.Select == "" && (len(p.readField(every)) > 1 || listName.MatchString(name)) {
			rule = every
		}
		got := p.readField(rule)
		value := "=" + loose(joined(got))
		// Two labels may have one value by chance. Metadata that repeats a value adds nothing.
		if name == "" || len(got) == 0 || taken[name] || taken[value] && k != byLabel || len(value) > 5000 || len(fields) == maxProposed {
			return
		}
		taken[name], taken[value] = true, true
		f := Field{Name: name, How: k.String(), Example: joined(got), Tried: len(further), Sureness: Likely, rule: rule, values: got}
		for _, other := range further {
			more := other.readField(rule)
			f.Filled += btoi(len(more) > 0)
			f.values = append(f.values, more...)
		}
		if len(further) >= 3 && f.Filled == 0 {
			f.Sureness, f.Doubts = Unsure, []string{"no further page has it"}
		}
		fields = append(fields, f)
	}
	labels := p.labels()
	if headings := p.matches("h1"); len(headings) == 1 && !slices.ContainsFunc(labels, func(label string) bool { return slug(label) == "title" }) {
		add("title", fieldOf("h1"), byName)
	}
	for _, label := range labels {
		add(label, extractors.Field{Label: label}, byLabel)
	}
	for _, name := range p.meta() {
		if m := dublinCoreName.FindStringSubmatch(name); m != nil {
			add(m[1], extractors.Field{Meta: name}, byMetadata)
		}
	}
	for _, name := range p.meta() {
		if !notOfTheWork.MatchString(name) && !p.hasMetaTag(name) {
			plain := camelHump.ReplaceAllString(name, "$1 $2")
			if name == "name" {
				plain = "title"
			}
			add(plain, extractors.Field{Meta: name}, byMetadata)
		}
	}
	for _, name := range p.meta() {
		if m := openGraphName.FindStringSubmatch(name); m != nil {
			add(m[1], extractors.Field{Meta: name}, byMetadata)
		}
	}
	add("title", fieldOf("title"), byStructure)
	return fields
}

func (p *page) hasMetaTag(name string) bool {
	return slices.ContainsFunc(p.matches("meta"), func(n *html.Node) bool {
		return selector.Get(n, "name") == name || selector.Get(n, "property") == name
	})
}

// labels returns the texts that the markup sets apart as labels.
func (p *page) labels() (found []string) {
	add := func(text string) {
		if label := asLabel(text); label != "" && len(strings.Fields(label)) <= 4 && !slices.Contains(found, label) {
			found = append(found, label)
		}
	}
	for n := range p.Root.Descendants() {
		if len(found) == 3*maxProposed {
			break
		}
		switch tag := selector.Tag(n); {
		case n.Type == html.TextNode && !selector.Silent(n.Parent):
			if m := leadingLabel.FindStringSubmatch(selector.Text(n)); m != nil && !inFurniture(n) {
				add(m[1])
			}
		case tag == "dt", tag == "th", tag == "td" && opensPair(n), strings.Contains(strings.ToLower(selector.Get(n, "class")), "label"),
			(tag == "b" || tag == "strong") && n.NextSibling != nil && strings.HasPrefix(strings.TrimSpace(n.NextSibling.Data), ":"):
			if !inFurniture(n) {
				add(selector.Text(n))
			}
		}
	}
	return found
}

// opensPair reports whether a cell is the first of two, in a table of several rows.
func opensPair(td *html.Node) bool {
	count := func(parent *html.Node) (n int) {
		for c := range parent.ChildNodes() {
			n += btoi(c.Type == html.ElementNode)
		}
		return n
	}
	return elementBefore(td) == nil && count(td.Parent) == 2 && td.Parent.Parent != nil && count(td.Parent.Parent) > 1
}
