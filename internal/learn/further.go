package learn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"net/url"
	pathpkg "path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dredgehq/dredge/internal/selector"
	"github.com/dredgehq/dredge/internal/weburl"
)

const (
	furtherPages = 20
	furtherLoads = 30
	furtherTime  = 20 * time.Second
	maxIndexes   = 3
)

// action matches the links that do something, which a guest does not follow.
var action = regexp.MustCompile(`(?i)\b(?:log|sign)[-_]?(?:out|off)\b|\b(?:delete|remove|unsubscribe|cart|basket)\b`)

// further loads more record pages: the given ones or, with none given, those
// that the examples lead to and that are addressed and built as they are.
func (l *learner) further(ctx context.Context, given []string) (found []*page) {
	deadline := time.Now().Add(furtherTime)
	seen := map[string]bool{}
	for _, p := range l.examples {
		seen[normal(p.URL)] = true
	}
	fresh := func(address string) bool {
		known := seen[normal(address)]
		seen[normal(address)] = true
		return !known
	}
	queue := slices.DeleteFunc(slices.Clone(given), func(address string) bool { return !fresh(address) })
	if len(queue) > furtherPages {
		scatter(queue)
	}
	var indexes []string
	follow := func(p *page) {
		if len(given) > 0 {
			return
		}
		for _, a := range p.matches("a[href]") {
			link, ok := p.Link(a)
			switch link = normal(link); {
			case !ok || seen[link] || action.MatchString(link):
			case isIndexOf(link, p.URL) && fresh(link):
				indexes = append(indexes, link)
			case addressedLike(link, l.examples) && fresh(link):
				queue = append(queue, link)
			}
		}
		scatter(queue)
	}
	for _, p := range l.examples {
		follow(p)
	}
	// The nearest index first: it lists records from all over the site, and neighbours are too much alike.
	slices.SortStableFunc(indexes, func(a, b string) int { return cmp.Compare(strings.Count(b, "/"), strings.Count(a, "/")) })
	for _, index := range indexes[:min(len(indexes), maxIndexes)] {
		if len(queue) >= 3*furtherPages {
			break
		}
		if doc, err := l.site.Load(ctx, index); err == nil {
			follow(newPage(doc))
		}
	}
	for loads := 0; len(queue) > 0 && len(found) < furtherPages && loads < furtherLoads && ctx.Err() == nil; loads++ {
		if len(found) >= 5 && time.Now().After(deadline) {
			break
		}
		address := queue[0]
		queue = queue[1:]
		doc, err := l.site.Load(ctx, address)
		if err != nil || normal(doc.URL) != normal(address) && !fresh(doc.URL) {
			continue
		}
		if p := newPage(doc); len(given) > 0 || slices.ContainsFunc(l.examples, p.builtLike) {
			found = append(found, p)
			follow(p)
		}
	}
	return found
}

// isRecord reports whether the page has at least half of the fields by any of their
// likelier rules. Asking only the best rule would hide the pages on which it fails.
func (p *page) isRecord(candidates [][]*candidate) bool {
	found := 0
	for _, fits := range candidates {
		found += btoi(slices.ContainsFunc(fits[:min(len(fits), 40)], func(c *candidate) bool { return len(p.read(c.rules)) > 0 }))
	}
	return 2*found >= len(candidates)
}

func normal(address string) string {
	if normalised, err := weburl.Normalise(address); err == nil {
		return normalised
	}
	return address
}

// scatter puts addresses in an order that is the same each time, and has nothing to do with the site's.
func scatter(addresses []string) {
	ranks := map[string]string{}
	for _, address := range addresses {
		sum := sha256.Sum256([]byte(strings.TrimPrefix(address[strings.Index(address, "//")+2:], weburl.Host(address))))
		ranks[address] = string(sum[:])
	}
	slices.SortFunc(addresses, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
}

// isIndexOf reports whether link is a folder above the page, or such a folder's index file.
func isIndexOf(link, page string) bool {
	folder := strings.TrimSuffix(strings.TrimSuffix(link, "index.html"), "index.htm")
	return strings.HasPrefix(page, strings.TrimSuffix(folder, "/")+"/")
}

// addressedLike reports whether link has an example's form, and the folders that all examples share.
func addressedLike(link string, examples []*page) bool {
	form, folders := addressForm(link)
	alike, family := false, sharedFamily(examples)
	_, shared := addressForm(examples[0].URL)
	for _, p := range examples {
		other, own := addressForm(p.URL)
		alike = alike || other == form
		common := 0
		for common < min(len(own), len(shared)) && own[common] == shared[common] {
			common++
		}
		shared = shared[:common]
	}
	if family != "" && familyOf(link) != family {
		return false
	}
	// Deeper folders may be shared by chance, as by works of one artist.
	return alike && (len(shared) == 0 || len(folders) > 0 && folders[0] == shared[0])
}

var (
	fileType  = regexp.MustCompile(`^\.[a-z]{2,5}$`)
	firstWord = regexp.MustCompile(`^[a-z]+[-_]`)
)

// familyOf returns the word that opens a name such as object-17.html.
func familyOf(address string) string { return firstWord.FindString(pathpkg.Base(address)) }

// sharedFamily returns the word that opens the names of several examples, or "".
func sharedFamily(examples []*page) string {
	family := familyOf(examples[0].URL)
	if len(examples) == 1 || slices.ContainsFunc(examples, func(p *page) bool { return familyOf(p.URL) != family }) {
		return ""
	}
	return family
}

func addressForm(address string) (form string, folders []string) {
	u, err := url.Parse(normal(address))
	if err != nil {
		return "", nil
	}
	steps := strings.Split(strings.Trim(u.Path+u.Fragment, "/"), "/")
	last := steps[len(steps)-1]
	ending := fileType.FindString(pathpkg.Ext(last))
	if u.RawQuery != "" && ending != "" {
		ending = last
	}
	return u.Host + strings.Repeat("/", len(steps)) + ending + "?" + strings.Join(slices.Sorted(maps.Keys(u.Query())), "&"), steps[:len(steps)-1]
}

// builtLike reports whether two pages share most of the smaller one's kinds of elements.
func (p *page) builtLike(other *page) bool {
	mine, theirs := p.makeUp(), other.makeUp()
	shared := 0
	for part := range mine {
		shared += btoi(theirs[part])
	}
	return shared*10 >= 7*min(len(mine), len(theirs))
}

func (p *page) makeUp() map[string]bool {
	parts := map[string]bool{}
	for n := range selector.Elements(p.Root) {
		parts[selector.Tag(n.Parent)+">"+n.Data+"."+digitRun.ReplaceAllString(selector.Get(n, "class"), "")] = true
	}
	return parts
}
