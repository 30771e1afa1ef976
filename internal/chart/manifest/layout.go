package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
)

const (
	// NotesFile ends the name of each template whose output is prose.
	NotesFile      = "NOTES.txt"
	hookAnnotation = "helm.sh/hook"
	// parallelParsers bounds the documents parsed at once, and with them the memory.
	parallelParsers = 4
)

// document is a part of a template's output.
type document struct {
	file, text string
	head
	err error
}

// Layout joins the output of each template as engine's Helm prints it: CRDs, then objects in the
// order of installation, then hooks. It also warns of each hook that Helm leaves out.
func Layout(engine helm.Engine, outputs map[string]string, crds []helm.File, skipTests bool) (text string, warnings []string, err error) {
	docs, err := sortedDocuments(engine, outputs)
	if err != nil {
		return "", nil, err
	}
	var objects, hooks []string
	for _, crd := range crds {
		objects = appendDocument(objects, crd.Name, string(crd.Data))
	}
	for _, doc := range docs {
		switch known, test := hookEvents(doc.hook); {
		case !doc.isHook:
			objects = appendDocument(objects, doc.file, doc.text)
		case !known:
			warnings = append(warnings, fmt.Sprintf("an object of %s is left out, because Helm does not know its %s", doc.file, hookAnnotation))
		case !test || !skipTests:
			hooks = appendDocument(hooks, doc.file, doc.text)
		}
	}
	return strings.TrimRightFunc(strings.Join(objects, ""), unicode.IsSpace) + "\n" + strings.Join(hooks, ""), warnings, nil
}

// sortedDocuments fails on the first document that Helm would refuse. To know that takes parsing
// every document in full, which is a third of a render's work and can use several cores.
func sortedDocuments(engine helm.Engine, outputs map[string]string) ([]*document, error) {
	var docs []*document
	var parsers errgroup.Group
	parsers.SetLimit(parallelParsers)
	for _, file := range slices.Sorted(maps.Keys(outputs)) {
		if strings.HasSuffix(file, NotesFile) {
			continue
		}
		for _, text := range engine.Split(outputs[file]) {
			doc := &document{file: file, text: text}
			docs = append(docs, doc)
			parsers.Go(func() error {
				doc.head, doc.err = readHead(text)
				return doc.err
			})
		}
	}
	if parsers.Wait() != nil {
		first := docs[slices.IndexFunc(docs, func(doc *document) bool { return doc.err != nil })]
		return nil, helm.YAMLFault(first.file, first.err)
	}
	// The kinds that Helm does not list follow those that it does.
	rank := func(doc *document) int {
		if i := slices.Index(engine.InstallOrder, doc.kind); i >= 0 {
			return i
		}
		return len(engine.InstallOrder)
	}
	slices.SortStableFunc(docs, func(a, b *document) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.kind, b.kind)) })
	return docs, nil
}

func appendDocument(parts []string, source, text string) []string {
	return append(parts, "---\n# Source: ", source, "\n", text, "\n")
}

// hookEvents reads a hook annotation: whether Helm knows all its events, and whether one is a test.
func hookEvents(annotation string) (known, test bool) {
	for event := range strings.SplitSeq(annotation, ",") {
		switch strings.ToLower(strings.TrimSpace(event)) {
		case "test", "test-success":
			test = true
		case "pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete":
		default:
			return false, false
		}
	}
	return true, test
}

var sourceComment = regexp.MustCompile(`# Source: [^/]+/(.+)`)

// ShowOnly selects by the comments in the finished text, as Helm does, and so
// keeps only the first document of a file in crds/.
func ShowOnly(engine helm.Engine, manifest string, patterns []string) (string, error) {
	var docs []document
	for _, text := range engine.Split(manifest) {
		if match := sourceComment.FindStringSubmatch(text); match != nil {
			docs = append(docs, document{file: match[1], text: text})
		}
	}
	var shown strings.Builder
	for _, pattern := range patterns {
		before := shown.Len()
		for _, doc := range docs {
			if ok, _ := filepath.Match(filepath.ToSlash(pattern), doc.file); ok {
				shown.WriteString("---\n" + doc.text + "\n")
			}
		}
		if shown.Len() == before {
			return "", fmt.Errorf("show_only: no template that matches %q has any output; give a path in the chart, such as templates/service.yaml", pattern)
		}
	}
	return shown.String(), nil
}
