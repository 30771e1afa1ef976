// Package setflag applies Helm's --set, --set-string and --set-file to merged
// values, with Helm's own parser. No error shows a value.
package setflag

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// maxItems bounds the values that all flags together make or copy, since a[65535] alone makes that many.
const maxItems = 1 << 20

var listIndex = regexp.MustCompile(`\[\+?(\d+)\]`)

// Kind is which of the flags it is. Helm applies the kinds in this order, wherever they stand on its command line.
type Kind int

// The kinds.
const (
	Set Kind = iota
	SetString
	SetFile
)

// Flag is one NAME=VALUE. For SetFile, Value is the file's content.
type Flag struct {
	Kind        Kind
	Name, Value string
	Origin      *values.Origin
}

// Apply lays the flags over the stack. It returns the paths of the numbers
// that they set, which reach templates as integers, unlike those of a file.
func Apply(stack *values.Stack, flags []Flag) ([]values.Path, error) {
	if len(flags) == 0 {
		return nil, nil
	}
	merged := stack.Tree()
	c := copier{room: maxItems}
	for _, flag := range slices.SortedStableFunc(slices.Values(flags), func(a, b Flag) int { return int(a.Kind - b.Kind) }) {
		c.room -= flag.listItems()
		// Parsed alone, the flag shows which parts of merged it touches.
		touched := values.Tree{}
		if c.room >= 0 && (flag.parseInto(touched) != nil || flag.parseInto(merged) != nil) {
			return nil, fmt.Errorf("%s: Helm cannot set it. Check the name's syntax, and that the values have a map or a list wherever it needs one", flag.Origin.Name)
		}
		layer := c.copyParts(touched, merged)
		if c.room < 0 {
			return nil, fmt.Errorf("%s: the parameters make more than %d values, the limit", flag.Origin.Name, maxItems)
		}
		if err := values.CheckLimits(layer); err != nil {
			return nil, fmt.Errorf("%s: %w", flag.Origin.Name, err)
		}
		stack.Add(flag.Origin, layer)
	}
	var integers []values.Path
	values.Walk(merged, func(p values.Path, v any) {
		if _, isInteger := v.(int64); isInteger {
			integers = append(integers, slices.Clone(p))
		}
	})
	return integers, nil
}

func (f Flag) line() string {
	if f.Kind == SetFile {
		return f.Name + "=file"
	}
	return f.Name + "=" + f.Value
}

func (f Flag) parseInto(tree values.Tree) error {
	switch f.Kind {
	case Set:
		return strvals.ParseInto(f.line(), tree)
	case SetString:
		return strvals.ParseIntoString(f.line(), tree)
	default:
		return strvals.ParseIntoFile(f.line(), tree, func([]rune) (any, error) { return f.Value, nil })
	}
}

// listItems is at least the number of items with which the flag would pad lists.
func (f Flag) listItems() int {
	items := 0
	for _, match := range listIndex.FindAllStringSubmatch(f.line(), -1) {
		index, _ := strconv.Atoi(match[1])
		items += min(index, values.MaxIndex)
	}
	return items
}

// copier turns what Helm's parser made into the types of a values.Tree.
type copier struct{ room int }

// copyParts copies from merged the keys that touched has. A list is copied whole, as a layer replaces it whole.
func (c *copier) copyParts(touched, merged values.Tree) values.Tree {
	layer := values.Tree{}
	for key, part := range touched {
		touchedBelow, isMap := part.(values.Tree)
		if mergedBelow, stillMap := merged[key].(values.Tree); isMap && stillMap {
			layer[key] = c.copyParts(touchedBelow, mergedBelow)
		} else {
			layer[key] = values.Map(merged[key], c.copyScalar)
		}
	}
	return layer
}

func (c *copier) copyScalar(_ values.Path, v any) any {
	c.room--
	if n, isInteger := v.(int64); isInteger {
		return json.Number(strconv.FormatInt(n, 10))
	}
	return v
}
