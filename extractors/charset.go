package extractors

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/dredgehq/dredge/extractors/internal/clean"
)

var (
	charsetParameter = regexp.MustCompile(`(?i)charset\s*=\s*["']?\s*([\w.:-]+)`)
	xmlDeclaration   = regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)`)
)

func decode(body []byte, contentType string) ([]byte, error) {
	enc := encodingOf(body, contentType)
	if enc == unicode.UTF8 && utf8.Valid(body) {
		return bytes.TrimPrefix(body, []byte("\ufeff")), nil
	}
	switch {
	case enc == charmap.Windows1252 && clean.IsUTF8(body):
		return body, nil
	case enc == unicode.UTF8 && western(body):
		enc = charmap.Windows1252
	}
	text, err := enc.NewDecoder().Bytes(body)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func encodingOf(body []byte, contentType string) encoding.Encoding {
	switch {
	case bytes.HasPrefix(body, []byte("\ufeff")):
		return unicode.UTF8
	case bytes.HasPrefix(body, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(body, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if enc, err := htmlindex.Get(firstGroup(charsetParameter, contentType)); err == nil {
		return enc
	}
	if enc := metaEncoding(body); enc != nil {
		return enc
	}
	if enc := declared(firstGroup(xmlDeclaration, string(body[:min(len(body), 200)]))); enc != nil {
		return enc
	}
	if mostlyUTF8(body) {
		return unicode.UTF8
	}
	return charmap.Windows1252
}

// mostlyUTF8 forgives the odd broken character, as where a site cuts a text short.
func mostlyUTF8(body []byte) bool {
	good, bad := 0, 0
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		body = body[size:]
	}
	return good >= 4*bad
}

// western recognises Windows-1252 that is declared as UTF-8: it has no UTF-8 in
// it, and its accents stand in ones and twos, where other scripts make long runs.
func western(body []byte) bool {
	run, letters := 0, 0
	for i, b := range body {
		if b < utf8.RuneSelf {
			run = 0
			continue
		}
		if _, size := utf8.DecodeRune(body[i:]); size > 1 || run == 3 {
			return false
		}
		// These are what is left of a UTF-8 character where a site cuts a text short.
		if run++; b != 0xc2 && b != 0xc3 && b != 0xe2 && b != 0x80 {
			letters++
		}
	}
	return letters > 0
}

// metaEncoding looks, as Chrome does, through the first 1,024 bytes and then to the end of the head.
func metaEncoding(body []byte) encoding.Encoding {
	tokens, read, inHead := html.NewTokenizer(bytes.NewReader(body)), 0, true
	for inHead || read < 1024 {
		kind := tokens.Next()
		read += len(tokens.Raw())
		if kind == html.ErrorToken {
			break
		}
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		switch tag := tokens.Token(); tag.Data {
		case "meta":
			attrs := map[string]string{}
			for _, a := range tag.Attr {
				attrs[a.Key] = a.Val
			}
			label := attrs["charset"]
			if label == "" && strings.EqualFold(attrs["http-equiv"], "content-type") {
				label = firstGroup(charsetParameter, attrs["content"])
			}
			if enc := declared(label); enc != nil {
				return enc
			}
		case "html", "head", "title", "base", "link", "script", "noscript", "style", "object":
		default:
			inHead = false
		}
	}
	return nil
}

// declared looks up a label found in the page itself, which therefore is not in UTF-16.
func declared(label string) encoding.Encoding {
	enc, err := htmlindex.Get(label)
	if err != nil {
		return nil
	}
	switch name, _ := htmlindex.Name(enc); name {
	case "utf-16le", "utf-16be":
		return unicode.UTF8
	case "x-user-defined":
		return charmap.Windows1252
	}
	return enc
}

func firstGroup(re *regexp.Regexp, s string) string {
	if m := re.FindStringSubmatch(s); m != nil {
		return m[1]
	}
	return ""
}
