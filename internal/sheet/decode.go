package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	errBinary = errors.New("this is not a text file")
	lineEnds  = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")
)

// Decode returns a text file as UTF-8 with LF line ends and no byte order mark.
// It reads UTF-8, UTF-16 with or without a mark, UTF-32 with one, and
// Windows-1252. It refuses binary data and text that it would garble.
func Decode(data []byte) (string, error) {
	if wide := wideEncoding(data); wide != nil {
		decoded, err := wide.NewDecoder().Bytes(data)
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			return "", errBinary
		}
		data = decoded
	}
	// DOS programs end a file with Ctrl-Z.
	data = bytes.TrimSuffix(data, []byte{0x1a})
	for _, b := range data {
		if b < '\t' || b > '\r' && b < 0x1b {
			return "", errBinary
		}
	}
	if !utf8.Valid(data) {
		if err := checkWestern(data); err != nil {
			return "", err
		}
		decoded, err := charmap.Windows1252.NewDecoder().Bytes(data)
		if err != nil {
			return "", fmt.Errorf("read as Windows-1252: %w", err)
		}
		data = decoded
	}
	return withoutFence(lineEnds.Replace(string(data))), nil
}

// withoutFence blanks the ``` lines around text that was copied from Markdown.
func withoutFence(text string) string {
	start := strings.IndexByte(text, '\n')
	if start < 0 || !strings.HasPrefix(text, "```") {
		return text
	}
	if body, ok := strings.CutSuffix(strings.TrimRight(text[start:], " \n"), "\n```"); ok {
		return body + "\n"
	}
	return text
}

// wideEncoding recognises UTF-16 and UTF-32. Without a mark, the zero halves of
// spaces, digits and line ends give away the byte order.
func wideEncoding(data []byte) encoding.Encoding {
	little := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return little
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return big
	}
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case (zeros[0]+zeros[1])*50 <= len(data):
		return nil
	case zeros[1] > zeros[0]:
		return little
	}
	return big
}

// checkWestern refuses what Windows-1252 would turn into wrong letters: UTF-8
// with a few stray bytes, and the code pages of other alphabets, whose words
// are long runs of high bytes.
func checkWestern(data []byte) error {
	var good, bad, firstBad, run int
	foreign := -1
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		switch {
		case size > 1:
			good++
		case r == utf8.RuneError:
			if bad++; bad == 1 {
				firstBad = i
			}
		}
		if run += size; r < utf8.RuneSelf || data[i] == 0xa0 {
			run = 0
		}
		if run >= 5 && foreign < 0 {
			foreign = i
		}
		i += size
	}
	switch {
	case good >= bad || bytes.HasPrefix(data, []byte("\ufeff")):
	case foreign >= 0:
		firstBad = foreign
	default:
		return nil
	}
	line := 1 + strings.Count(lineEnds.Replace(string(data[:firstBad])), "\n")
	return fmt.Errorf("line %d is in an unknown or mixed character encoding; save the file as UTF-8", line)
}
