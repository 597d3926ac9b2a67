package pdfa

import (
	"encoding/hex"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

type kind uint8

const (
	kindNone kind = iota // the end of the input
	kindWord             // an operator, a keyword, true, false or null
	kindNumber
	kindName
	kindString
	kindRef
	kindArray
	kindDict
	kindStream
)

// A value is a PDF object. Its reading methods accept nil, which stands for an absent one.
type value struct {
	kind kind
	// text is a scalar as it is written, the object number of a reference, or a stream's encoded bytes.
	text string
	// items are an array's elements, or a dictionary's keys and values in turn.
	items []value
}

func name(s string) value        { return value{kind: kindName, text: s} }
func word(s string) value        { return value{kind: kindWord, text: s} }
func integer(n int) value        { return value{kind: kindNumber, text: strconv.Itoa(n)} }
func ref(n int) value            { return value{kind: kindRef, text: strconv.Itoa(n)} }
func array(items ...value) value { return value{kind: kindArray, items: items} }

func hexString(s string) value {
	return value{kind: kindString, text: "<" + hex.EncodeToString([]byte(s)) + ">"}
}

// textString encodes text for people to read.
func textString(s string) value {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '(' || r == ')' || r == '\\' }) {
		return value{kind: kindString, text: "(" + s + ")"}
	}
	encoded := []byte{0xFE, 0xFF}
	for _, unit := range utf16.Encode([]rune(s)) {
		encoded = append(encoded, byte(unit>>8), byte(unit))
	}
	return hexString(string(encoded))
}

// literal parses PDF syntax that this package wrote.
func literal(source string) value {
	l := lexer{source: source}
	return l.value(0)
}

func (v *value) is(k kind) bool { return v != nil && v.kind == k }
func (v *value) hasKeys() bool  { return v.is(kindDict) || v.is(kindStream) }

// String gives a scalar as it is written, and nothing for other values.
func (v *value) String() string {
	if v == nil || v.kind >= kindRef {
		return ""
	}
	return v.text
}

func (v *value) number() float64 {
	if !v.is(kindNumber) {
		return 0
	}
	n, _ := strconv.ParseFloat(v.text, 64)
	return n
}

// index gives a whole number or a reference's object number, or else -1.
func (v *value) index() int {
	if v.is(kindNumber) || v.is(kindRef) {
		if n, err := strconv.ParseInt(v.text, 10, 32); err == nil && n >= 0 {
			return int(n)
		}
	}
	return -1
}

// list gives an array's elements.
func (v *value) list() []value {
	if !v.is(kindArray) {
		return nil
	}
	return v.items
}

func (v *value) entries() iter.Seq2[string, *value] {
	return func(yield func(string, *value) bool) {
		for i := 0; v.hasKeys() && i < len(v.items); i += 2 {
			if !yield(v.items[i].text, &v.items[i+1]) {
				return
			}
		}
	}
}

func (v *value) get(key string) *value {
	for k, item := range v.entries() {
		if k == key {
			return item
		}
	}
	return nil
}

func (v *value) set(key string, to value) {
	if old := v.get(key); old != nil {
		*old = to
	} else if v.hasKeys() {
		v.items = append(v.items, name(key), to)
	}
}

func (v *value) remove(key string) {
	for i := 0; v.hasKeys() && i < len(v.items); i += 2 {
		if v.items[i].text == key {
			v.items = slices.Concat(v.items[:i], v.items[i+2:])
			i -= 2
		}
	}
}

// bytes gives what a string holds.
func (v *value) bytes() []byte { return v.appendBytes(nil) }

func (v *value) appendBytes(out []byte) []byte {
	if !v.is(kindString) {
		return out
	}
	body := v.text[1 : len(v.text)-1]
	if v.text[0] == '<' {
		high := true
		for i := range len(body) {
			if digit := hexDigit(body[i]); digit >= 0 {
				if high {
					out = append(out, byte(digit<<4))
				} else {
					out[len(out)-1] |= byte(digit)
				}
				high = !high
			}
		}
		return out
	}
	for i := 0; i < len(body); i++ {
		b := body[i]
		if b == '\\' && i+1 < len(body) {
			i++
			b = body[i]
			if escape := strings.IndexByte("nrtbf", b); escape >= 0 {
				b = "\n\r\t\b\f"[escape]
			} else if b >= '0' && b <= '7' {
				b -= '0'
				for last := i + 2; i < last && i+1 < len(body) && body[i+1] >= '0' && body[i+1] <= '7'; i++ {
					b = b<<3 | (body[i+1] - '0')
				}
			} else if b == '\n' || b == '\r' {
				if strings.HasPrefix(body[i:], "\r\n") {
					i++
				}
				continue
			}
		}
		out = append(out, b)
	}
	return out
}

// unicode decodes a text string. Chrome writes ASCII or UTF-16.
func (v *value) unicode() string {
	raw := v.bytes()
	if len(raw) >= 2 && raw[0] == 0xFE && raw[1] == 0xFF {
		return fromUTF16(raw[2:])
	}
	return strings.ToValidUTF8(string(raw), string(utf8.RuneError))
}

func fromUTF16(raw []byte) string {
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = uint16(raw[2*i])<<8 | uint16(raw[2*i+1])
	}
	return string(utf16.Decode(units))
}

func hexDigit(b byte) int {
	switch {
	case b >= '0' && b <= '9':
		return int(b - '0')
	case b|0x20 >= 'a' && b|0x20 <= 'f':
		return int(b|0x20-'a') + 10
	}
	return -1
}
