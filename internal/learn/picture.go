package learn

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

var (
	ornament    = regexp.MustCompile(`(?i)logo|icon|sprite|spacer|avatar|button|badge|banner|\.svg(?:$|\?)`)
	mainPicture = regexp.MustCompile(`(?i)main|hero|primary|artwork|object|zoom|large|full`)
	pictureFile = regexp.MustCompile(`(?i)\.(?:jpe?g|png|gif|tiff?|webp|avif|jp2)(?:$|[?#])`)
)

const pictureElements = `img, [style*="background"], [data-zoom-image], meta[property="og:image"]`

// pictureSelector returns a selector for the records' own pictures, or "". A picture that
// most pages share belongs to the site, and one that links to another page to that page.
func pictureSelector(pages []*page) (css string, filled int) {
	uses := map[string]int{}
	for _, p := range pages {
		own := map[string]bool{}
		for _, n := range p.matches(pictureElements) {
			if urls := p.Images(n); len(urls) > 0 && !own[urls[0]] {
				own[urls[0]] = true
				uses[urls[0]]++
			}
		}
	}
	merit := func(p *page, n *html.Node) float64 {
		urls := p.Images(n)
		if len(urls) == 0 || uses[urls[0]] > max(1, len(pages)/2) {
			return 0
		}
		return p.pictureMerit(n, urls[0])
	}
	best, set := make([]*html.Node, len(pages)), sourceSet{}
	pictured := 0
	for i, p := range pages {
		most := 0.0
		for _, n := range p.matches(pictureElements) {
			if m := merit(p, n); m > most {
				best[i], most = n, m
			}
		}
		if best[i] == nil {
			continue
		}
		if pictured++; pictured <= seedCells {
			for _, way := range paths(best[i]) {
				set.add(fieldOf(way.css), way.cost, way.kind)
			}
		}
	}
	if pictured*3 < len(pages) {
		return "", 0
	}
	bestScore := 0.0
	for _, src := range set.cheapest(80) {
		hits, strays := 0, 0
		for i, p := range pages {
			found := p.matches(src.field.Select)
			hits += btoi(slices.Contains(found, best[i]))
			strays += btoi(slices.ContainsFunc(found, func(n *html.Node) bool { return merit(p, n) <= 0 }))
		}
		if score := 12 - src.cost + 20*float64(hits-strays)/float64(len(pages)); hits*2 > pictured && hits > strays && score > bestScore {
			css, filled, bestScore = src.field.Select, hits, score
		}
	}
	return css, filled
}

// pictureMerit says how much n looks like the page's main picture; 0 is not at all.
func (p *page) pictureMerit(n *html.Node, url string) float64 {
	words := selector.Get(n, "class") + " " + selector.Get(n, "id")
	width, _ := strconv.Atoi(selector.Get(n, "width"))
	height, _ := strconv.Atoi(selector.Get(n, "height"))
	side := max(width, height)
	link, linked := p.Link(n)
	leaves := linked && !pictureFile.MatchString(link) && !strings.HasPrefix(link, p.URL)
	switch {
	case ornament.MatchString(words + " " + url[strings.LastIndex(url, "/")+1:]), inFurniture(n), side > 0 && side < 64:
		return 0
	case n.Data == "meta":
		return 1.5
	case leaves && !mainPicture.MatchString(words) && side < 400:
		return 0
	}
	alt := loose(selector.Get(n, "alt"))
	return 2 + min(float64(cmp.Or(side, 300)), 1000)/300 + float64(btoi(mainPicture.MatchString(words))) +
		float64(btoi(selector.Has(n, "srcset"))) + float64(btoi(alt != "" && strings.Contains(loose(p.Title()), alt)))
}
