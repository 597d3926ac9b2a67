package extractors

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Values are named values in the order of the recipe. In JSON they are an object.
type Values []Value

// A Value is one field of a record. Exactly one of Text, List, Group and Groups is set.
type Value struct {
	Name   string
	Text   string
	List   []string
	Group  Values
	Groups []Values
}

func (v Value) empty() bool {
	return v.Text == "" && len(v.List) == 0 && len(v.Group) == 0 && len(v.Groups) == 0
}

// Get returns the value of that name.
func (vs Values) Get(name string) (Value, bool) {
	for _, v := range vs {
		if v.Name == name {
			return v, true
		}
	}
	return Value{}, false
}

// Text returns the first text in the value of that name.
func (vs Values) Text(name string) (string, bool) {
	v, _ := vs.Get(name)
	for text := range (Values{v}).Texts() {
		return text, true
	}
	return "", false
}

// Texts yields every text, in order.
func (vs Values) Texts() iter.Seq[string] {
	return func(yield func(string) bool) { vs.each(yield) }
}

func (vs Values) each(yield func(string) bool) bool {
	for _, v := range vs {
		if v.Text != "" && !yield(v.Text) {
			return false
		}
		for _, text := range v.List {
			if !yield(text) {
				return false
			}
		}
		if !v.Group.each(yield) {
			return false
		}
		for _, group := range v.Groups {
			if !group.each(yield) {
				return false
			}
		}
	}
	return true
}

// Equal reports whether both have the same values under the same names. The
// order of a list counts; the order of the names does not.
func (vs Values) Equal(other Values) bool {
	return len(vs) == len(other) && !slices.ContainsFunc(vs, func(v Value) bool {
		w, ok := other.Get(v.Name)
		return !ok || v.Text != w.Text || !slices.Equal(v.List, w.List) ||
			!v.Group.Equal(w.Group) || !slices.EqualFunc(v.Groups, w.Groups, Values.Equal)
	})
}

// MarshalJSON writes an object in the values' order. It leaves <, > and & alone,
// but json.Marshal escapes them afterwards: use an Encoder with SetEscapeHTML(false).
func (vs Values) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	b.WriteByte('{')
	for i, v := range vs {
		if i > 0 {
			b.WriteByte(',')
		}
		if err := enc.Encode(v.Name); err != nil {
			return nil, err
		}
		b.Bytes()[b.Len()-1] = ':' // in place of the encoder's newline
		var err error
		switch {
		case len(v.List) > 0:
			err = enc.Encode(v.List)
		case len(v.Group) > 0:
			err = enc.Encode(v.Group)
		case len(v.Groups) > 0:
			err = enc.Encode(v.Groups)
		default:
			err = enc.Encode(v.Text)
		}
		if err != nil {
			return nil, err
		}
		b.Truncate(b.Len() - 1)
	}
	b.WriteByte('}')
	return b.Bytes(), nil
}

// UnmarshalJSON reads what MarshalJSON writes. An empty object gives empty, but not nil, Values.
func (vs *Values) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	open, err := dec.Token()
	if err != nil || open == nil {
		return err
	}
	if open != json.Delim('{') {
		return errors.New("fields must be a JSON object")
	}
	read := Values{}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return err
		}
		var raw json.RawMessage
		if err := dec.Decode(&raw); err != nil {
			return err
		}
		v := Value{Name: fmt.Sprint(key)}
		switch {
		case raw[0] == '{':
			err = json.Unmarshal(raw, &v.Group)
		case raw[0] != '[':
			err = json.Unmarshal(raw, &v.Text)
		case bytes.TrimSpace(raw[1:])[0] == '{':
			err = json.Unmarshal(raw, &v.Groups)
		default:
			err = json.Unmarshal(raw, &v.List)
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", v.Name, err)
		}
		if !v.empty() {
			read = append(read, v)
		}
	}
	*vs = read
	return nil
}
