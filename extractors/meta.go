package extractors

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

// metadata is what a part of a page says to machines.
type metadata struct {
	tags   map[string][]string
	things []map[string]any // JSON-LD's top-level objects
	works  []map[string]any // those of them that the page is about
	byID   map[string]map[string]any
}

func readMetadata(scope *html.Node) *metadata {
	m := &metadata{tags: map[string][]string{}, byID: map[string]map[string]any{}}
	for n := range selector.Elements(scope) {
		switch {
		case n.Data == "meta":
			var names []string
			for _, attr := range []string{"name", "property", "itemprop"} {
				if name := strings.ToLower(selector.Get(n, attr)); name != "" && !slices.Contains(names, name) {
					names = append(names, name)
					m.tags[name] = append(m.tags[name], cleanStated(selector.Get(n, "content")))
				}
			}
		case n.Data == "script" && n.FirstChild != nil && strings.HasPrefix(strings.ToLower(selector.Get(n, "type")), "application/ld+json"):
			m.addScript(n.FirstChild.Data)
		}
	}
	// "name" must mean the work's name, not the museum's.
	works := slices.DeleteFunc(slices.Clone(m.things), describesSite)
	if slices.ContainsFunc(works, func(thing map[string]any) bool { return !hasType(thing, supporting...) }) {
		works = slices.DeleteFunc(works, func(thing map[string]any) bool { return hasType(thing, supporting...) })
	}
	m.works = works
	return m
}

var supporting = []string{"WebPage", "ItemPage", "Person", "Place", "ImageObject"}

func describesSite(thing map[string]any) bool {
	return hasType(thing, "WebSite", "Organization", "Museum", "Library", "ArchiveOrganization", "BreadcrumbList", "SiteNavigationElement")
}

func hasType(thing map[string]any, types ...string) bool {
	for _, t := range flatten(thing["@type"]) {
		if name, ok := t.(string); ok && slices.Contains(types, name[strings.LastIndexAny(name, "/:")+1:]) {
			return true
		}
	}
	return false
}

// Sites leave raw line breaks in strings, which JSON forbids, and wrap scripts for XHTML.
var scriptRepairs = strings.NewReplacer("<![CDATA[", "", "\n", " ", "\r", " ", "\t", " ")

func (m *metadata) addScript(source string) {
	source = scriptRepairs.Replace(source)
	dec := json.NewDecoder(strings.NewReader(source[max(strings.IndexAny(source, "{["), 0):]))
	dec.UseNumber()
	var data any
	if dec.Decode(&data) == nil {
		m.add(data)
	}
}

func (m *metadata) add(data any) {
	for _, item := range flatten(data) {
		thing, ok := item.(map[string]any)
		if !ok {
			continue
		}
		m.things = append(m.things, thing)
		if id, ok := thing["@id"].(string); ok && len(thing) > 1 {
			m.byID[id] = thing
		}
		m.add(thing["@graph"])
		m.add(thing["mainEntity"])
	}
}

func flatten(data any) []any {
	if list, ok := data.([]any); ok || data == nil {
		return list
	}
	return []any{data}
}

// lookup returns the contents of the meta tags of that name or, failing that,
// what the dotted path leads to in JSON-LD. A path may begin with a type.
func (m *metadata) lookup(name string) []string {
	if texts := m.tags[strings.ToLower(name)]; len(texts) > 0 {
		return texts
	}
	path := strings.FieldsFunc(strings.TrimPrefix(name, "$."), func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	if len(path) == 0 {
		return nil
	}
	for _, thing := range m.things {
		if len(path) > 1 && hasType(thing, path[0]) {
			return m.follow(thing, path[1:])
		}
	}
	for _, thing := range m.works {
		if texts := m.follow(thing, path); len(texts) > 0 {
			return texts
		}
	}
	return nil
}

// References between objects can multiply what a path reaches.
const maxReached = 100_000

func (m *metadata) follow(from map[string]any, path []string) (texts []string) {
	reached := []any{from}
	for _, key := range path {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 {
			reached = reached[min(i, len(reached)):min(i+1, len(reached))]
			continue
		}
		var further []any
		for _, item := range reached {
			if further = append(further, flatten(m.object(item)[key])...); len(further) > maxReached {
				return nil
			}
		}
		reached = further
	}
	for _, item := range reached {
		for _, key := range []string{"@value", "name", "contentUrl", "url", "value", "@id"} {
			if inner := flatten(m.object(item)[key]); len(inner) > 0 {
				item = inner[0]
				break
			}
		}
		switch v := item.(type) {
		case string:
			texts = append(texts, cleanStated(v))
		case json.Number:
			texts = append(texts, v.String())
		case bool:
			texts = append(texts, strconv.FormatBool(v))
		}
	}
	return texts
}

// object returns item as an object, following a bare reference, or nil.
func (m *metadata) object(item any) map[string]any {
	thing, _ := item.(map[string]any)
	if id, ok := thing["@id"].(string); ok && len(thing) == 1 && m.byID[id] != nil {
		return m.byID[id]
	}
	return thing
}
