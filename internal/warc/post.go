package warc

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxQuery is where Webrecorder's tools cut a body's query.
const maxQuery = 4096

// bodyQuery turns a request's body into a query. Replay tools do the same to
// the requests of a replayed page, so this follows warcio.js, quirks included.
func bodyQuery(contentType string, content []byte) (query string) {
	switch mediaType(contentType) {
	case "application/x-www-form-urlencoded":
		query = string(content)
	case "application/json", "text/plain":
		query = jsonQuery(content)
	case "multipart/form-data":
		query = multipartQuery(contentType, content)
	default:
		query = "__wb_post_data=" + base64.StdEncoding.EncodeToString(content[:min(len(content), maxQuery)])
	}
	return strings.ToValidUTF8(query[:min(len(query), maxQuery)], "\uFFFD")
}

// searchParams corrects url.QueryEscape where URLSearchParams differs from it.
var searchParams = strings.NewReplacer("%2A", "*", "~", "%7E")

func pair(name, value string) string {
	return searchParams.Replace(url.QueryEscape(name) + "=" + url.QueryEscape(value))
}

// jsonQuery gives each scalar under its nearest key, numbering the keys that repeat.
func jsonQuery(content []byte) string {
	if !json.Valid(content) { // which also bounds the nesting
		return ""
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	var pairs []string
	uses := map[string]int{}
	var walk func(key string)
	walk = func(key string) {
		var text string
		token, err := decoder.Token()
		switch value := token.(type) {
		case json.Delim:
			for decoder.More() {
				if value == '{' {
					name, _ := decoder.Token()
					key, _ = name.(string)
				}
				walk(key)
			}
			_, _ = decoder.Token() // the closing bracket
		case float64:
			text = strconv.FormatFloat(value, 'f', -1, 64)
		case nil:
			if text = "null"; err != nil {
				text = "Infinity" // only a number out of range can fail
			}
		default:
			text = fmt.Sprint(value)
		}
		if text == "" || len(pairs) >= maxQuery {
			return
		}
		if uses[key]++; uses[key] > 1 {
			key = fmt.Sprintf("%s.%d_", key, uses[key])
		}
		pairs = append(pairs, pair(key[:min(len(key), maxQuery)], text))
	}
	walk("")
	return strings.Join(pairs, "&")
}

// multipartQuery gives the first line of each field that is not a file. Of fields with one name, the last counts.
func multipartQuery(contentType string, content []byte) string {
	_, parameters, _ := mime.ParseMediaType(contentType)
	parts := multipart.NewReader(bytes.NewReader(content), parameters["boundary"])
	var pairs []string
	places := map[string]int{}
	for {
		part, err := parts.NextPart()
		if err != nil {
			return strings.Join(pairs, "&")
		}
		value, _ := io.ReadAll(part) // a broken part ends the loop
		text := strings.TrimRight(string(value), " \t\r\n")
		if text == "" || part.FileName() != "" {
			continue
		}
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			text = text[:end]
		}
		if _, known := places[part.FormName()]; !known {
			places[part.FormName()], pairs = len(pairs), append(pairs, "")
		}
		pairs[places[part.FormName()]] = pair(part.FormName(), text)
	}
}

// decodeURI is JavaScript's function, with an empty result where that throws.
func decodeURI(s string) string {
	var out []byte
	for i := 0; i < len(s); i++ {
		if s[i] != '%' {
			out = append(out, s[i])
			continue
		}
		escape := s[i:min(i+3, len(s))]
		plain, err := url.PathUnescape(escape)
		if err != nil {
			return ""
		}
		if strings.Contains(";/?:@&=+$,#", plain) {
			plain = escape
		}
		out = append(out, plain...)
		i += 2
	}
	if !utf8.Valid(out) {
		return ""
	}
	return string(out)
}
