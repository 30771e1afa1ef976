// Package values holds Helm values: it reads YAML as Helm does, writes YAML
// that Helm reads back unchanged, and merges layers while remembering who set
// what. It does no I/O, and its errors never show a value.
package values

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Tree is a map of values. Each is nil, a bool, a string, a json.Number (which
// keeps every digit), a []any or a Tree.
type Tree = map[string]any

// Limits of one source.
const (
	MaxSize  = 16 << 20
	MaxDepth = 100
)

// Errors for content past a limit.
var (
	ErrTooLarge = fmt.Errorf("the content is over the limit of %d MiB (aliases count as expanded)", MaxSize>>20)
	ErrTooDeep  = fmt.Errorf("the content is nested deeper than the limit of %d levels", MaxDepth)
)

const noBreakSpace = " (a colon or a dash is followed by a non-breaking space, which YAML takes for a letter)"

// Kind names the type of v for a message.
func Kind(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		if strings.Contains(v, ":\u00a0") || strings.HasPrefix(v, "-\u00a0") {
			return "a string" + noBreakSpace
		}
		return "a string"
	case []any:
		return "a list"
	case Tree:
		for key := range v {
			if strings.HasPrefix(key, "-\u00a0") {
				return "a map" + noBreakSpace
			}
		}
		return "a map"
	default:
		return "a number"
	}
}

// CheckLimits refuses a tree that Parse would refuse as text.
func CheckLimits(t Tree) error {
	var size budget
	return walk(t, nil, func(p Path, v any) error {
		if len(p) > 0 {
			size += budget(len(p[len(p)-1].Key))
		}
		return size.spend(v, len(p))
	})
}

// Weight estimates the bytes that v takes in memory.
func Weight(v any) int {
	const perValue = 32
	weight := perValue
	switch v := v.(type) {
	case string:
		weight += len(v)
	case Tree:
		for key, item := range v {
			weight += len(key) + Weight(item)
		}
	case []any:
		for _, item := range v {
			weight += Weight(item)
		}
	}
	return weight
}

// budget counts roughly the bytes that values take when written out.
type budget int

func (b *budget) spend(v any, depth int) error {
	*b++
	if s, ok := v.(string); ok {
		*b += budget(len(s))
	}
	switch {
	case depth > MaxDepth:
		return ErrTooDeep
	case *b > MaxSize:
		return ErrTooLarge
	}
	return nil
}

// Inexact lists the integers that lose digits as the float64 that Helm gives to templates.
func Inexact(t Tree) []Path {
	var paths []Path
	Walk(t, func(p Path, v any) {
		n, _ := v.(json.Number)
		if exact, ok := new(big.Int).SetString(string(n), 10); ok {
			f, _ := n.Float64()
			if strconv.FormatFloat(f, 'f', -1, 64) != exact.String() {
				paths = append(paths, slices.Clone(p))
			}
		}
	})
	return paths
}
