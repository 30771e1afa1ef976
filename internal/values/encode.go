package values

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Encode writes a tree or a list as YAML that Helm reads back with every type and character
// intact. Keys are sorted, so equal trees give equal text.
func Encode[T Tree | []any](v T) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(yamlNode(v)); err != nil {
		return nil, fmt.Errorf("writing YAML: %w", err)
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func yamlNode(v any) *yaml.Node {
	switch v := v.(type) {
	case Tree:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, k := range slices.Sorted(maps.Keys(v)) {
			n.Content = append(n.Content, wordNode(k), yamlNode(v[k]))
		}
		return n
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			n.Content = append(n.Content, yamlNode(item))
		}
		return n
	case string:
		if textBlock.MatchString(v) {
			return &yaml.Node{Kind: yaml.ScalarNode, Value: v, Style: yaml.LiteralStyle}
		}
		return wordNode(v)
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v)}
	}
}

// Only text that is plainly safe goes unquoted: the library's own judgement is
// YAML 1.2's, and Helm reads 1.1.
var (
	plainWord = regexp.MustCompile(`^[A-Za-z/][\w./:@-]*$`)
	textBlock = regexp.MustCompile(`^[!-~][ -~]*\n([ -~]+\n)*[ -~]*$`)
	keywords  = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

func wordNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	if !plainWord.MatchString(s) || slices.Contains(keywords, strings.ToLower(s)) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
