package values

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxIndex is the highest list index in a path, as in Helm's --set.
const MaxIndex = 65536

// Path addresses a value: db.password, ann.example\.org/role, env[1].value.
type Path []Step

// Step is a map key or, if IsIndex, a position in a list. A diff also has items that it knows by their name, in Key.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Key is the step into a map.
func Key(k string) Step { return Step{Key: k} }

// Index is the step into a list.
func Index(i int) Step { return Step{Index: i, IsIndex: true} }

// ParsePath reads a path. A backslash makes the next character part of the key.
func ParsePath(text string) (Path, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the path is not UTF-8")
	}
	var p Path
	for rest, more := text, true; more; {
		key, after, err := cutKey(rest)
		if err != nil {
			return nil, err
		}
		p = append(p, Key(key))
		for strings.HasPrefix(after, "[") {
			digits, tail, closed := strings.Cut(after[1:], "]")
			i, err := strconv.ParseUint(digits, 10, 31)
			if !closed || err != nil || i > MaxIndex {
				return nil, fmt.Errorf(`a list index is a number from 0 to %d in brackets; write \[ for a bracket in a key`, MaxIndex)
			}
			p = append(p, Index(int(i)))
			after = tail
		}
		rest, more = strings.CutPrefix(after, ".")
		if !more && rest != "" {
			return nil, errors.New("a dot must follow a list index")
		}
		if len(p) > MaxDepth {
			return nil, ErrTooDeep
		}
	}
	return p, nil
}

func cutKey(text string) (key, rest string, err error) {
	var b strings.Builder
	i := 0
	for ; i < len(text) && text[i] != '.' && text[i] != '['; i++ {
		if text[i] == '\\' {
			i++
			if i == len(text) {
				return "", "", errors.New(`the path ends in a backslash; write \\ for a backslash in a key`)
			}
		}
		b.WriteByte(text[i])
	}
	if b.Len() == 0 {
		return "", "", errors.New(`the path has an empty key; write \. for a dot in a key`)
	}
	return b.String(), text[i:], nil
}

var keyEscapes = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `[`, `\[`)

// String writes the path as ParsePath reads it.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		if step.IsIndex && step.Key != "" {
			fmt.Fprintf(&b, "[name=%s]", step.Key)
			continue
		}
		if step.IsIndex {
			fmt.Fprintf(&b, "[%d]", step.Index)
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(keyEscapes.Replace(step.Key))
	}
	return b.String()
}

// LastKey is the key of the last step into a map, or "".
func (p Path) LastKey() string {
	for _, step := range slices.Backward(p) {
		if !step.IsIndex {
			return step.Key
		}
	}
	return ""
}

// Has reports whether there is a value, be it null, at p below v.
func Has(v any, p Path) bool {
	_, found := lookup(v, p)
	return found
}

// At returns the value at p below v, or nil if there is none.
func At(v any, p Path) any {
	value, _ := lookup(v, p)
	return value
}

func lookup(v any, p Path) (any, bool) {
	for _, step := range p {
		tree, _ := v.(Tree)
		list, _ := v.([]any)
		child, found := tree[step.Key]
		switch {
		case step.IsIndex && step.Index < len(list):
			v = list[step.Index]
		case !step.IsIndex && found:
			v = child
		default:
			return nil, false
		}
	}
	return v, true
}

func (p Path) describe() string {
	if len(p) == 0 {
		return "the top level"
	}
	return p.String()
}

// TextAt returns the string at a path of keys, or "".
func TextAt(v any, keys ...string) string {
	for _, key := range keys {
		tree, _ := v.(Tree)
		v = tree[key]
	}
	text, _ := v.(string)
	return text
}

// Texts returns the strings in a list.
func Texts(v any) (texts []string) {
	list, _ := v.([]any)
	for _, item := range list {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}
