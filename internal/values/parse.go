package values

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	// The parser under Helm's: YAML 1.1, where no, on and 0123 are not strings.
	yaml11 "go.yaml.in/yaml/v2"
)

// Parse reads a values file as Helm does, and merges its documents in order.
func Parse(text []byte) (Tree, error) {
	docs, err := Documents(text)
	if err != nil {
		return nil, err
	}
	return merged(docs)
}

// ParseFirst reads only the first document, as Helm does with a chart's own values.yaml.
func ParseFirst(text []byte) (Tree, error) {
	docs, err := Documents(text)
	if err != nil {
		return nil, err
	}
	return merged(docs[:min(len(docs), 1)])
}

// RefusePointer refuses the text that Git holds in place of a file that is stored in LFS.
func RefusePointer(text []byte) error {
	if bytes.HasPrefix(text, []byte("version https://git-lfs.github.com/spec/")) {
		return errors.New("it is a Git LFS pointer, and the file that it stands for is not read")
	}
	return nil
}

// ReadFile reads the text of a values file, and closes it.
func ReadFile(file io.ReadCloser) ([]byte, error) {
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(text) > MaxSize {
		return nil, ErrTooLarge
	}
	return text, cmp.Or(err, RefusePointer(text))
}

func merged(docs []any) (Tree, error) {
	var stack Stack
	for i, doc := range docs {
		tree, ok := doc.(Tree)
		switch {
		case ok && len(docs) == 1:
			return tree, nil
		case ok:
			stack.Add(nil, tree)
		case doc != nil:
			where := "the top level"
			if len(docs) > 1 {
				where = fmt.Sprintf("the top level of document %d", i+1)
			}
			return nil, fmt.Errorf("%s is %s, but values must be a map of keys", where, Kind(doc))
		}
	}
	return stack.Tree(), nil
}

// Documents reads each document of a YAML stream, whatever its top level is.
func Documents(text []byte) ([]any, error) {
	if len(text) > MaxSize {
		return nil, ErrTooLarge
	}
	var (
		docs []any
		size budget
	)
	for decoder := yaml11.NewDecoder(bytes.NewReader(text)); ; {
		var raw any
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, syntaxError(err, text)
		}
		doc, err := size.convert(raw, nil)
		if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
}

// FilledDocuments is Documents without those that hold nothing. A null that is written out stays.
func FilledDocuments(text []byte) ([]any, error) {
	docs, err := Documents(text)
	if !slices.Contains(docs, nil) {
		return docs, err
	}
	var filled []any
	written := syntaxTrees(text)
	for i, doc := range docs {
		if doc != nil || i < len(written) && written[i].Value != "" {
			filled = append(filled, doc)
		}
	}
	return filled, nil
}

// convert gives raw the types that Helm's detour through JSON gives it.
func (b *budget) convert(raw any, p Path) (any, error) {
	if err := b.spend(raw, len(p)); err != nil {
		return nil, err
	}
	switch raw := raw.(type) {
	case map[any]any:
		return b.convertMap(raw, p)
	case []any:
		list := make([]any, len(raw))
		for i, item := range raw {
			var err error
			list[i], err = b.convert(item, append(p, Index(i)))
			if err != nil {
				return nil, err
			}
		}
		return list, nil
	case string:
		// Only !!binary can hold invalid UTF-8; JSON replaces each such byte.
		return strings.Map(func(r rune) rune { return r }, raw), nil
	case float64:
		if math.IsInf(raw, 0) || math.IsNaN(raw) {
			return nil, fmt.Errorf("%s is infinite or not a number, which Helm cannot read; quote it", p.describe())
		}
		text, err := json.Marshal(raw)
		return json.Number(text), err
	case int, int64, uint64:
		return json.Number(fmt.Sprint(raw)), nil
	default:
		return raw, nil
	}
}

func (b *budget) convertMap(raw map[any]any, p Path) (Tree, error) {
	tree := make(Tree, len(raw))
	for k, v := range raw {
		key, ok := keyText(k)
		if !ok {
			return nil, fmt.Errorf("%s has a key that Helm cannot read, such as null; quote it", p.describe())
		}
		if _, taken := tree[key]; taken {
			return nil, fmt.Errorf("%s is set twice, quoted and unquoted, and Helm would pick one at random", append(p, Key(key)))
		}
		*b += budget(len(key))
		var err error
		tree[key], err = b.convert(v, append(p, Key(key)))
		if err != nil {
			return nil, err
		}
	}
	return tree, nil
}

func keyText(key any) (string, bool) {
	switch key := key.(type) {
	case string:
		return key, true
	case bool, int, int64:
		return fmt.Sprint(key), true
	case float64:
		return floatKeys.Replace(strconv.FormatFloat(key, 'g', -1, 32)), true
	default:
		return "", false
	}
}

var floatKeys = strings.NewReplacer("+Inf", ".inf", "-Inf", "-.inf", "NaN", ".nan")
