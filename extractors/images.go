package extractors

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

// Pictures returns [Document.Images] for n if it is a picture or a link, and
// otherwise for each picture in it, leaving out repeats.
func (d *Document) Pictures(n *html.Node) [][]string {
	var pictures [][]string
	seen := map[string]bool{}
	var visit func(at *html.Node)
	visit = func(at *html.Node) {
		var urls []string
		switch {
		case at != n && is(at, "template", "script"):
			return
		case at == n && (isLink(at) || at.Type == html.TextNode || is(at, "meta", "link", "source", "iframe")),
			is(at, "img", "picture", "image"), isLink(at) && isImageFile(selector.Get(at, "href")), len(descriptions(at)) > 0:
			urls = d.candidates(at)
		case is(at, "iframe"), is(at, "link") && selector.Has(at, "rel") && !isImageFile(selector.Get(at, "href")):
			return
		default:
			before := len(seen)
			for c := range at.ChildNodes() {
				visit(c)
			}
			// A background behind other pictures is decoration.
			if len(seen) == before && at.Type == html.ElementNode {
				urls = d.resolveAll(at, ownReferences(at))
			}
		}
		if len(urls) > 0 && !seen[urls[0]] {
			seen[urls[0]] = true
			pictures = append(pictures, urls)
		}
	}
	if n != nil {
		visit(n)
	}
	return pictures
}

// Images returns the addresses that one picture may be had from, best first. For
// an element that holds several pictures, it speaks of the first.
func (d *Document) Images(n *html.Node) []string {
	if pictures := d.Pictures(n); len(pictures) > 0 {
		return pictures[0]
	}
	return nil
}

func isLink(n *html.Node) bool { return is(n, "a", "area") && selector.Has(n, "href") }

var imageFile = regexp.MustCompile(`(?i)^[^#]*\.(?:jpe?g|png|gif|tiff?|webp|avif|jp2|jxl|bmp|svg)(?:$|[?#;&])`)

func isImageFile(ref string) bool { return imageFile.MatchString(ref) }

func (d *Document) candidates(n *html.Node) []string {
	if n.Type == html.TextNode {
		return d.resolveAll(n, []string{n.Data})
	}
	refs := descriptions(n)
	if a := closest(n, "a", "area"); a != nil {
		refs = append(refs, descriptions(a)...)
		href := selector.Get(a, "href")
		if !strings.HasPrefix(href, "#") && (a == n || isImageFile(href)) {
			refs = append(refs, href)
		}
		refs = append(refs, attributes(a, largeAttributes)...)
	}
	img := n
	if !is(n, "img", "image") {
		for c := range selector.Elements(n) {
			if is(c, "img", "image") || !is(n, "picture") && len(backgrounds(c)) > 0 {
				img = c
				break
			}
		}
	}
	refs = slices.Concat(descriptions(img), refs, ownReferences(img))
	return d.resolveAll(n, append(refs, ownReferences(n)...))
}

var (
	largeAttributes = []string{
		"data-zoom-image", "data-zoom-src", "data-zoom", "data-full-src", "data-full-image", "data-full-url", "data-fullsize", "data-full",
		"data-hires", "data-highres", "data-high-res-src", "data-orig-file", "data-original-src", "data-pswp-src", "data-mfp-src",
		"data-large-src", "data-large-image", "data-large_image", "data-large-file", "data-large", "data-big",
	}
	lazyAttributes = []string{"data-original", "data-src", "data-lazy-src", "data-lazy", "data-image", "data-bg", "data-background-image"}
)

var (
	descriptionAttributes = []string{
		"data-manifest", "data-iiif-manifest", "data-manifest-url", "data-manifest-uri", "data-manifest-id", "data-iiif-manifest-url", "data-iiif-content",
		"manifest-id", "iiif-content", "data-iiif", "data-iiif-url", "data-iiif-info", "data-info-json",
		"data-dzi", "data-dzi-url", "data-tile-source", "data-tile-sources", "data-tilesource", "data-tilesources",
	}
	descriptionFile = regexp.MustCompile(`(?i)(?:\.dzi|/info\.json|ImageProperties\.xml|iiif.*/manifest(?:\.json)?)(?:$|[?#])|[?#&](?:manifest=[^&]*(?:/|%2F|\.json)|iiif-content=)`)
)

// descriptions lists the IIIF, Deep Zoom and Zoomify descriptions that n names, and the viewers that show one.
func descriptions(n *html.Node) (refs []string) {
	for _, a := range n.Attr {
		switch ref := strings.TrimSpace(a.Val); {
		case slices.Contains(descriptionAttributes, a.Key):
			var list []string
			if json.Unmarshal([]byte(ref), &list) == nil && len(list) == 1 {
				ref = list[0]
			}
			if strings.ContainsAny(ref, "/?.") && !strings.ContainsAny(ref, `{<"`) {
				refs = append(refs, ref)
			}
		case a.Key == "href" && is(n, "link"):
			if strings.EqualFold(selector.Get(n, "rel"), "alternate") && (descriptionFile.MatchString(ref) || strings.Contains(selector.Get(n, "type"), "iiif.io")) {
				refs = append(refs, ref)
			}
		case a.Key == "href" && isLink(n), (a.Key == "src" || a.Key == "data-src") && is(n, "iframe"), a.Key == "data-uri":
			if descriptionFile.MatchString(ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// attributes returns those that hold an address: data-zoom may as well say "true" or "2.5".
func attributes(n *html.Node, names []string) (refs []string) {
	for _, name := range names {
		if ref := selector.Get(n, name); isImageFile(ref) || strings.ContainsAny(ref, "/?") && !strings.ContainsAny(ref, "{<") {
			refs = append(refs, ref)
		}
	}
	return refs
}

var standIn = regexp.MustCompile(`(?i)(?:^|/)(?:spacer|blank|pixel|transparent|1x1|loading|loader|ajax-loader|spinner|lazy|placeholder)\.(?:gif|png|svg)(?:$|\?)`)

// ownReferences lists what n's own attributes offer, best first.
func ownReferences(n *html.Node) []string {
	if !is(n, "img", "image", "source", "meta", "link", "video", "input", "object", "embed", "iframe") {
		return slices.Concat(attributes(n, largeAttributes), backgrounds(n), slices.DeleteFunc(attributes(n, lazyAttributes), func(ref string) bool {
			return !isImageFile(ref)
		}))
	}
	refs := attributes(n, largeAttributes)
	sized, plain := sourceSet(n)
	refs = slices.Concat(refs, sized, attributes(n, lazyAttributes))
	for _, name := range []string{"poster", "src", "content", "href", "data"} {
		if ref := selector.Get(n, name); !standIn.MatchString(ref) && (name != "src" || !is(n, "video")) {
			refs = append(refs, ref)
		}
	}
	return slices.Concat(refs, plain, backgrounds(n))
}

var sourceSetEntry = regexp.MustCompile(`[\s,]*(\S*[^\s,])(?:,+(?:\s|$)|\s*$|\s+([^,]*)(?:,|$))`)

// sourceSet reads the srcset of an image and of its picture's sources. It returns
// those that may be larger than src, largest first, and then the rest.
func sourceSet(img *html.Node) (larger, rest []string) {
	type entry struct {
		ref            string
		width, density float64
	}
	holders := []*html.Node{img}
	if is(img.Parent, "picture") {
		holders = append(holders, slices.DeleteFunc(children(img.Parent), func(n *html.Node) bool { return !is(n, "source") })...)
	}
	var list []entry
	for _, n := range holders {
		for _, name := range []string{"data-srcset", "data-lazy-srcset", "srcset"} {
			for _, m := range sourceSetEntry.FindAllStringSubmatch(selector.Get(n, name), -1) {
				e := entry{ref: m[1], density: 1}
				for descriptor := range strings.FieldsSeq(m[2]) {
					switch size, _ := strconv.ParseFloat(descriptor[:len(descriptor)-1], 64); descriptor[len(descriptor)-1] {
					case 'w':
						e.width = size
					case 'x':
						e.density = size
					}
				}
				// A source for wide screens is larger than the fallback; one for narrow screens is not.
				if width, err := strconv.ParseFloat(firstGroup(minWidth, selector.Get(n, "media")), 64); err == nil {
					e.density += width / 10000
				}
				list = append(list, e)
			}
		}
	}
	slices.SortStableFunc(list, func(a, b entry) int { return cmp.Or(cmp.Compare(b.width, a.width), cmp.Compare(b.density, a.density)) })
	for _, e := range list {
		if e.width > 0 || e.density > 1 {
			larger = append(larger, e.ref)
		} else {
			rest = append(rest, e.ref)
		}
	}
	return larger, rest
}

var (
	minWidth   = regexp.MustCompile(`min-width:\s*([\d.]+)`)
	background = regexp.MustCompile(`(?i)background(?:-image)?\s*:((?:[^;(]|\([^)]*\))*)`)
	cssURL     = regexp.MustCompile(`(?i)url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))\s*\)(?:\s*([\d.]+)(?:x|dppx))?`)
)

func backgrounds(n *html.Node) (refs []string) {
	value := selector.Get(n, "data-dredge-background")
	if style := selector.Get(n, "style"); value == "" && style != "" {
		value = firstGroup(background, style)
	}
	if value == "" {
		return nil
	}
	layers := cssURL.FindAllStringSubmatch(value, -1)
	slices.SortStableFunc(layers, func(a, b []string) int { return cmp.Compare(b[4], a[4]) })
	for _, m := range layers {
		refs = append(refs, cmp.Or(m[1:4]...))
	}
	return refs
}

// Embedded pictures shorter than this are the dots and blurs that hold a place.
const minDataURL = 2048

func (d *Document) resolveAll(n *html.Node, refs []string) []string {
	var urls, embedded []string
	seen := map[string]bool{"": true}
	for _, ref := range refs {
		if ref = strings.TrimSpace(ref); strings.HasPrefix(ref, "data:image/") && len(ref) >= minDataURL && !seen[ref] {
			seen[ref], embedded = true, append(embedded, ref)
		} else if url, _ := d.target(n, ref); !seen[url] {
			seen[url], urls = true, append(urls, url)
		}
	}
	return append(urls, embedded...)
}
