package decrypt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// The checks here run before sops' own parsers, which quote the faulty line,
// recurse without a bound and expand every alias.

const (
	maxDepth      = 100
	maxAliasNodes = 100_000
	maxAliasBytes = 16 << 20
)

func checkJSON(text []byte) error {
	// encoding/json has a depth limit of its own.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("it is truncated or not valid JSON (line %d)", line)
	}
	return nil
}

func checkDotenv(text []byte) error {
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(line) > 0 && line[0] != '#' && !bytes.Contains(line, []byte("=")) {
			return fmt.Errorf("it is truncated or not valid dotenv (line %d)", i+1)
		}
	}
	return nil
}

func checkYAML(text []byte) error {
	var expanded expansion
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("it is truncated or not valid YAML%s", atLine(err))
		}
		if err := expanded.walk(&document, 0, false); err != nil {
			return err
		}
	}
}

// expansion counts what aliases add to a file.
type expansion struct{ nodes, bytes int }

func (e *expansion) walk(node *yaml.Node, depth int, aliased bool) error {
	if node.Kind == yaml.AliasNode {
		node, aliased = node.Alias, true
	}
	if aliased {
		e.nodes++
		e.bytes += len(node.Value) + len(node.HeadComment) + len(node.LineComment) + len(node.FootComment)
	}
	switch {
	case e.nodes > maxAliasNodes || e.bytes > maxAliasBytes:
		return fmt.Errorf("its aliases expand past the limit of %d values or %d MiB", maxAliasNodes, maxAliasBytes>>20)
	case depth > maxDepth && len(node.Content) > 0:
		return fmt.Errorf("it is nested past the limit of %d levels (line %d)", maxDepth, node.Line)
	}
	for _, child := range node.Content {
		if err := e.walk(child, depth+1, aliased); err != nil {
			return err
		}
	}
	return nil
}

var yamlErrorLine = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(line \d+):`)

// atLine keeps the position of a YAML error and drops the rest.
func atLine(err error) string {
	if err == nil {
		return ""
	}
	if match := yamlErrorLine.FindStringSubmatch(err.Error()); match != nil {
		return " (" + match[1] + ")"
	}
	return ""
}
