package selector

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"
)

// Text returns n's text with white space collapsed; line breaks and the edges of
// blocks count as white space. It takes no notice of CSS, so that a page gives
// the same text with and without a browser.
func Text(n *html.Node) string {
	if n == nil {
		return ""
	}
	if n.Type == html.TextNode {
		return Collapse(n.Data)
	}
	var b strings.Builder
	writeText(&b, n, Silent)
	return Collapse(b.String())
}

func writeText(b *strings.Builder, n *html.Node, skip func(*html.Node) bool) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		switch {
		case skip(c):
		case c.Type == html.TextNode:
			b.WriteString(c.Data)
		case IsBlock(c):
			b.WriteByte(' ')
			writeText(b, c, skip)
			b.WriteByte(' ')
		default:
			writeText(b, c, skip)
		}
	}
}

// Silent reports whether n adds nothing to the text of its parent.
func Silent(n *html.Node) bool {
	if parent := Tag(n.Parent); parent == "iframe" || parent == "frame" {
		return Tag(n) != "html" && n.Type != html.DocumentNode
	}
	switch Tag(n) {
	case "script", "style", "template", "noscript", "noframes", "noembed", "head", "title", "desc", "datalist":
		return true
	}
	return n.Type == html.CommentNode || n.Type == html.DoctypeNode
}

// IsBlock reports whether n is a line break or stands apart from the text around it.
func IsBlock(n *html.Node) bool {
	switch Tag(n) {
	case "address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "dialog",
		"dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "frame", "h1", "h2", "h3",
		"h4", "h5", "h6", "header", "hgroup", "hr", "html", "iframe", "legend", "li", "listing", "main", "menu",
		"nav", "ol", "optgroup", "option", "p", "pre", "search", "section", "summary", "table", "tbody", "td",
		"tfoot", "th", "thead", "tr", "ul", "xmp":
		return true
	}
	return false
}

// Collapse turns each run of white space into one space, and trims the ends.
func Collapse(s string) string {
	return strings.Join(strings.Fields(strings.TrimFunc(s, blank)), " ")
}

func blank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

// Fold returns the form in which labels are compared: without case, spacing,
// invisible characters, or a closing colon or asterisk.
func Fold(s string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r), r > unicode.MaxASCII && unicode.Is(unicode.Cf, r):
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKC.String(s)), ":*")
}
