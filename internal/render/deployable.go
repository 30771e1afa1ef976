package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/manifest"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

func checkNotEmpty(chartName string, objects []chart.Object) error {
	if deploysSomething(objects) {
		return nil
	}
	return fmt.Errorf("chart %s rendered no objects, which would let Argo CD prune the whole Application. "+
		`If that is meant, set the parameter allowEmpty to "true"`, chartName)
}

// deploysSomething is false for documents such as null or an empty List.
func deploysSomething(objects []chart.Object) bool {
	// One object settles it, and the smallest is the quickest to parse.
	bySize := slices.SortedFunc(slices.Values(objects), func(a, b chart.Object) int { return len(a.Manifest) - len(b.Manifest) })
	return slices.ContainsFunc(bySize, func(o chart.Object) bool {
		doc, _ := values.Parse([]byte(o.Manifest))
		kind, _ := doc["kind"].(string)
		items, hasItems := doc["items"]
		list, _ := items.([]any)
		isList := kind == "List" || hasItems && strings.HasSuffix(kind, "List")
		return kind != "" && (!isList || len(list) > 0)
	})
}

// checkParsable reads a manifest as Argo CD does. Its own error would quote the
// document, secrets included, in the Application's status and in its log.
func checkParsable(chartName, output string) error {
	docs, ok := splitAsArgoCD(output)
	if !ok {
		return fmt.Errorf(`chart %s: Argo CD cannot split the output, in which a line goes on after "---"`, chartName)
	}
	faults := make([]error, len(docs))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(docs), func(i int) { faults[i] = checkDocument(docs[i]) })
	file := "its output"
	for i, doc := range docs {
		if match := sourceComment.FindStringSubmatch(doc); match != nil {
			file = match[1]
		}
		if faults[i] != nil {
			return fmt.Errorf("chart %s: Argo CD cannot read a document of %s: %w. Fix the template, or the values that it prints", chartName, file, faults[i])
		}
	}
	return nil
}

// splitAsArgoCD cuts text at each line that starts with "---", which only a comment may follow.
func splitAsArgoCD(text string) (docs []string, ok bool) {
	for doc := range strings.SplitSeq(strings.TrimPrefix(text, "---\n"), "\n---") {
		if len(docs) > 0 {
			var rest string
			rest, doc, _ = strings.Cut(doc, "\n")
			rest = strings.TrimSpace(rest)
			if rest != "" && rest[0] != '#' {
				return nil, false
			}
		}
		docs = append(docs, doc)
	}
	return docs, true
}

var sourceComment = regexp.MustCompile(`^# Source: (\S+)\n`)

// largeDocument is the size from which a file in crds/, which holds no values, is taken to be valid YAML.
const largeDocument = 32 << 10

// checkDocument first tries the few lines that Argo CD looks into, if Helm has parsed the whole
// already or the document is large. Parsing all again makes a large chart's render a quarter slower.
func checkDocument(doc string) error {
	source, _, _ := strings.Cut(doc, "\n")
	if len(doc) > largeDocument || strings.Contains(source, "/templates/") {
		lines := manifest.TopLevelBlocks(doc, "apiVersion", "kind", "metadata", "items", "<<")
		if len(lines) > 0 && checkYAML(lines) == nil {
			return nil
		}
	}
	return checkYAML([]byte(doc))
}

func checkYAML(doc []byte) error {
	text, err := yaml.YAMLToJSON(doc)
	if err != nil {
		return errors.New("it is not valid YAML")
	}
	var parsed any
	if json.Unmarshal(text, &parsed) != nil {
		return errors.New("it is nested too deeply")
	}
	if parsed == nil {
		return nil
	}
	return checkObject(parsed)
}

func checkObject(v any) error {
	object, isMap := v.(values.Tree)
	if !isMap {
		return fmt.Errorf("it is %s, not an object", values.Kind(v))
	}
	if kind, _ := object["kind"].(string); kind == "" {
		return errors.New("it has no kind")
	}
	if apiVersion, _ := object["apiVersion"].(string); strings.Count(apiVersion, "/") > 1 {
		return errors.New("its apiVersion has more than one slash")
	}
	items, _ := object["items"].([]any)
	for i, item := range items {
		if err := checkObject(item); err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	metadata, isMap := object["metadata"].(values.Tree)
	if !isMap && object["metadata"] != nil {
		return errors.New("its metadata is not a map")
	}
	return cmp.Or(checkStringMap("labels", metadata["labels"]), checkStringMap("annotations", metadata["annotations"]))
}

func checkStringMap(name string, v any) error {
	entries, isMap := v.(values.Tree)
	if !isMap && v != nil {
		return fmt.Errorf("its metadata.%s is %s, not a map", name, values.Kind(v))
	}
	for _, entry := range entries {
		if _, isText := entry.(string); !isText && entry != nil {
			return fmt.Errorf("an entry of its metadata.%s is %s, and needs quotes", name, values.Kind(entry))
		}
	}
	return nil
}
