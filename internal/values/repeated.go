package values

import (
	"cmp"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// OwnDocuments reads text in one of our own grammars, without its empty documents. It refuses a map that has a key twice, which
// is what a forgotten dash leaves in a list. Helm keeps the last, so nothing below the keys in foreign is checked.
func OwnDocuments(text []byte, foreign ...string) ([]any, error) {
	docs, err := Documents(text)
	if err != nil {
		return nil, err
	}
	for _, doc := range syntaxTrees(text) {
		err = cmp.Or(err, checkRepeats(doc, foreign))
	}
	return slices.DeleteFunc(docs, func(doc any) bool { return doc == nil }), err
}

func checkRepeats(n *yaml.Node, foreign []string) error {
	seen := map[string]bool{}
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		isValue := n.Kind == yaml.MappingNode && i%2 == 1
		switch {
		case isKey && seen[child.Value] && child.Tag != mergeTag:
			return fmt.Errorf("line %d: the key %q is set twice; start a new entry with a dash, or remove one", child.Line, child.Value)
		case isKey:
			seen[child.Value] = true
		case isValue && slices.Contains(foreign, n.Content[i-1].Value):
		default:
			if err := checkRepeats(child, foreign); err != nil {
				return err
			}
		}
	}
	return nil
}
