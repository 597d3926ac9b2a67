package learn

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/selector"
)

// A page is a document with the texts that have been worked out for it.
type page struct {
	*extractors.Document
	keys map[*html.Node]string
	// metadata holds the values of each name that a field's "meta" can take.
	metadata  map[string][]string
	metaNames []string
}

const maxMetaNames = 200

func newPage(doc *extractors.Document) *page {
	return &page{Document: doc, keys: map[*html.Node]string{}}
}

// read applies one field with the extractor that a harvest uses.
func (p *page) read(rules *extractors.Rules) []string {
	return slices.Collect(rules.Read(extractors.Source{Page: p.Document}).Values.Texts())
}

// compile returns nil for a field that the extractor refuses.
func compile(f extractors.Field) *extractors.Rules {
	f.Name = "value"
	rules, _ := extractors.Compile([]extractors.Field{f})
	return rules
}

func (p *page) readField(f extractors.Field) []string {
	if rules := compile(f); rules != nil {
		return p.read(rules)
	}
	return nil
}

func (p *page) matches(css string) []*html.Node {
	s, err := selector.Parse(css)
	if err != nil {
		return nil
	}
	return s.All(p.Root)
}

func (p *page) key(n *html.Node) string {
	key, known := p.keys[n]
	if !known {
		key = loose(selector.Text(n))
		p.keys[n] = key
	}
	return key
}

// holders returns the innermost nodes whose text has the key, those that have nothing else first.
func (p *page) holders(key string) []*html.Node {
	const most = 12
	var whole, partial []*html.Node
	var visit func(n *html.Node) bool
	visit = func(n *html.Node) bool {
		if selector.Silent(n) || !strings.Contains(p.key(n), key) {
			return false
		}
		deeper := false
		for c := range n.ChildNodes() {
			deeper = visit(c) || deeper
		}
		switch {
		case deeper:
		case p.key(n) == key:
			whole = append(whole, n)
		case len(partial) < most && len(find(selector.Text(n), key)) > 0:
			partial = append(partial, n)
		}
		return true
	}
	visit(p.Root)
	return slices.Concat(whole[:min(len(whole), most)], partial)
}

// An attribute is one that may hold a value.
type attribute struct {
	node       *html.Node
	name, text string
}

func (p *page) attributes() (found []attribute) {
	for n := range selector.Elements(p.Root) {
		for _, a := range n.Attr {
			text := a.Val
			switch {
			case a.Key == "style", a.Key == "class", len(text) > 4000, strings.HasPrefix(a.Key, "data-dredge"), n.Data == "meta", n.Data == "script":
				continue
			case a.Key == "href", a.Key == "src":
				if url, err := p.Resolve(n, text); err == nil {
					text = url
				}
			}
			found = append(found, attribute{n, a.Key, text})
		}
	}
	return found
}

// meta returns the names of the page's meta tags and JSON-LD paths, whose values are then in p.metadata.
func (p *page) meta() []string {
	if p.metadata != nil {
		return p.metaNames
	}
	var names []string
	for n := range selector.Elements(p.Root) {
		switch {
		case n.Data == "meta":
			names = append(names, selector.Get(n, "name"), selector.Get(n, "property"), selector.Get(n, "itemprop"))
		case n.Data == "script" && n.FirstChild != nil && strings.Contains(selector.Get(n, "type"), "ld+json"):
			source := strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(n.FirstChild.Data)
			names = append(names, jsonPaths([]byte(source), "", 0)...)
		}
	}
	p.metadata = map[string][]string{}
	var fields []extractors.Field
	seen := map[string]bool{}
	for _, name := range names {
		if strings.TrimSpace(name) != "" && !seen[name] && len(fields) < maxMetaNames {
			seen[name] = true
			fields = append(fields, extractors.Field{Name: name, Meta: name, All: true})
		}
	}
	if rules, err := extractors.Compile(fields); err == nil {
		for _, v := range rules.Read(extractors.Source{Page: p.Document}).Values {
			p.metadata[v.Name] = v.List
			p.metaNames = append(p.metaNames, v.Name)
		}
	}
	return p.metaNames
}

func jsonPaths(data []byte, prefix string, depth int) (paths []string) {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	switch {
	case depth > 6:
	case json.Unmarshal(data, &list) == nil:
		for _, item := range list[:min(len(list), 20)] {
			paths = append(paths, jsonPaths(item, prefix, depth+1)...)
		}
	case json.Unmarshal(data, &object) == nil:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			switch {
			case key == "@graph", key == "mainEntity":
				paths = append(paths, jsonPaths(object[key], "", depth+1)...)
			case !strings.HasPrefix(key, "@"):
				paths = append(append(paths, prefix+key), jsonPaths(object[key], prefix+key+".", depth+1)...)
			}
		}
	}
	return paths
}

// stated returns the texts outside the page's body text: its address, title, metadata and attributes.
func (p *page) stated() []string {
	texts := []string{p.URL, p.Title()}
	for _, name := range p.meta() {
		texts = append(texts, p.metadata[name]...)
	}
	for _, a := range p.attributes() {
		texts = append(texts, a.text)
	}
	return texts
}

func (p *page) has(key string) bool {
	return len(p.holders(key)) > 0 || slices.ContainsFunc(p.stated(), func(text string) bool { return len(find(text, key)) > 0 })
}

// phrases returns the text of each small element, and of each text node.
func (p *page) phrases() (texts []string) {
	for n := range p.Root.Descendants() {
		if n.Type != html.TextNode || n.Parent == nil || selector.Silent(n.Parent) {
			continue
		}
		if text := selector.Text(n); text != "" {
			texts = append(texts, text)
		}
	}
	for _, n := range p.matches("h1, h2, h3, p, dd") {
		texts = append(texts, selector.Text(n))
	}
	return texts
}

var furnitureName = regexp.MustCompile(`(?i)(?:^|[-_\s])(?:nav\w*|menu|\w*crumbs?|footer|sidebar|related|similar|toc|banner)(?:$|[-_\s])`)

// inFurniture reports whether n lies in a part of the site, and not of the record.
func inFurniture(n *html.Node) bool {
	for ; n != nil && n.Data != "body"; n = n.Parent {
		switch tag := selector.Tag(n); {
		case tag == "main":
			return false
		case tag == "nav", tag == "footer", tag == "aside", selector.Get(n, "role") == "navigation",
			furnitureName.MatchString(selector.Get(n, "class") + " " + selector.Get(n, "id")):
			return true
		}
	}
	return false
}
