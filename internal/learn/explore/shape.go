package explore

import (
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dredgehq/dredge/internal/weburl"
)

// An address is a URL in parts. A hash route counts as more of the path.
type address struct {
	host     string
	segments []string
	query    url.Values
}

func parseAddress(raw string) address {
	u, err := url.Parse(raw)
	if err != nil {
		return address{}
	}
	a := address{host: siteOf(raw), query: u.Query()}
	route, routeQuery, _ := strings.Cut(u.Fragment, "?")
	more, _ := url.ParseQuery(routeQuery)
	maps.Copy(a.query, more)
	a.segments = strings.FieldsFunc(u.Path+"/"+route, func(r rune) bool { return r == '/' })
	return a
}

func siteOf(url string) string { return strings.TrimPrefix(weburl.Host(url), "www.") }

// canonical is the spelling in which addresses are compared, or "" for none.
func canonical(url string) string {
	url, _ = weburl.Normalise(weburl.WithoutSession(url))
	return url
}

// kind is the same for addresses that one template is likely to serve.
func (a address) kind() string {
	return a.host + strings.Repeat("/", len(a.segments)) + a.extension() + "?" + strings.Join(slices.Sorted(maps.Keys(a.query)), "&")
}

var pageExtension = regexp.MustCompile(`^\.(?:[sx]?html?|php|aspx?|jsp|cfm|do|jpe?g|png|gif|tiff?|pdf|zip|xml|json|csv|mp[34]|docx?|xlsx?)$`)

func (a address) extension() string {
	if len(a.segments) == 0 {
		return ""
	}
	return pageExtension.FindString(strings.ToLower(path.Ext(a.segments[len(a.segments)-1])))
}

func (a address) isFile() bool {
	ext := a.extension()
	return ext != "" && !strings.Contains(ext, "htm") && !slices.Contains([]string{".php", ".asp", ".aspx", ".jsp", ".cfm", ".do"}, ext)
}

// A shape is what the addresses of some examples have in common.
type shape struct {
	host, extension string
	segments        []part
	query           map[string]part
}

// A part is a segment or a query value: fixed, or free.
type part struct {
	fixed    string
	numbered bool // it is free, and has a digit
}

func (p part) fits(s string) bool {
	return s != "" && (p.fixed == "" || p.fixed == s) && (!p.numbered || hasDigit(s))
}

func hasDigit(s string) bool { return strings.ContainsFunc(s, unicode.IsDigit) }

// shapesOf generalises the examples' addresses. words are those of their values.
func shapesOf(urls []string, words map[string]bool) (shapes []shape) {
	groups := map[string][]address{}
	for _, raw := range urls {
		a := parseAddress(raw)
		key := a.host + strings.Repeat("/", len(a.segments)) + a.extension()
		groups[key] = append(groups[key], a)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		group := groups[key]
		first := group[0]
		s := shape{host: first.host, extension: first.extension(), query: map[string]part{}}
		column := func(of func(address) string) (values []string) {
			for _, a := range group {
				values = append(values, of(a))
			}
			return values
		}
		free := false
		for i := range first.segments {
			values := column(func(a address) string { return a.segments[i] })
			p := generalise(values, words, i > 0)
			s.segments, free = append(s.segments, p), free || p.fixed == ""
		}
		pathNames := free
		for name := range first.query {
			values := column(func(a address) string { return a.query.Get(name) })
			// Beside a path that names the record, a query only says how the person got there.
			if !slices.Contains(values, "") && !pathNames && !passingKey.MatchString(name) {
				s.query[name] = generalise(values, words, true)
				free = free || s.query[name].fixed == ""
			}
		}
		if !free && len(s.query) > 0 {
			for name := range s.query {
				s.query[name] = part{}
			}
		} else if !free && len(s.segments) > 0 {
			s.segments[len(s.segments)-1] = part{}
		}
		shapes = append(shapes, s)
	}
	return shapes
}

var passingKey = regexp.MustCompile(`(?i)^(?:utm_.*|q|query|search.*|keywords?|sort.*|page|offset|ref|from|lang|locale|ctx|idx)$`)

// generalise frees a part that differs, and one that the examples may share by chance, such as their artist's name.
func generalise(values []string, words map[string]bool, mayBeName bool) part {
	same := !slices.ContainsFunc(values, func(v string) bool { return v != values[0] })
	named := mayBeName && slices.ContainsFunc(wordsOf(values[0]), func(w string) bool { return words[w] })
	if same && !named && !hasDigit(values[0]) && len(values[0]) > 1 {
		return part{fixed: values[0]}
	}
	// A name may have a digit by chance. An identifier has several.
	return part{numbered: !slices.ContainsFunc(values, func(v string) bool { return !identifier.MatchString(v) })}
}

var identifier = regexp.MustCompile(`^[\pL_.-]{0,8}\d+(?:[._-]\d+)*(?:\.\w+)?$`)

func (s shape) fits(a address) bool {
	if a.host != s.host || len(a.segments) != len(s.segments) || a.extension() != s.extension {
		return false
	}
	for i, p := range s.segments {
		if !p.fits(a.segments[i]) {
			return false
		}
	}
	for name, p := range s.query {
		if !p.fits(a.query.Get(name)) {
			return false
		}
	}
	return true
}

// vague reports whether pages that are no records are likely to fit too.
func (s shape) vague() bool {
	if len(s.query) > 0 {
		return false
	}
	return !slices.ContainsFunc(s.segments, func(p part) bool { return p.numbered || p.fixed != "" })
}

func wordsOf(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(w string) bool { return len(w) < 3 || w == "the" || w == "and" })
}
