package chart

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	helm "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
)

const notesFile = "NOTES.txt"

// document is a part of a template's output.
type document struct {
	file, text string
	head
}

// manifest lays out rendered files as Helm prints them: CRDs, then objects in
// the order of installation, then hooks.
func (j *job) manifest(c *helm.Chart, files map[string]string) (string, []finding, error) {
	var docs []document
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(file, notesFile) {
			for _, text := range helmSplit(files[file]) {
				docs = append(docs, document{file: file, text: text})
			}
		}
	}
	if err := readHeads(docs); err != nil {
		return "", nil, err
	}
	slices.SortStableFunc(docs, func(a, b document) int {
		return cmp.Or(cmp.Compare(installRank(a.kind), installRank(b.kind)), cmp.Compare(a.kind, b.kind))
	})

	var objects, hooks []string
	var skipped []finding
	if j.IncludeCRDs {
		for _, crd := range c.CRDObjects() {
			objects = appendDocument(objects, crd.Filename, string(crd.File.Data))
		}
	}
	for _, doc := range docs {
		if !doc.isHook {
			objects = appendDocument(objects, doc.file, doc.text)
			continue
		}
		switch known, test := hookEvents(doc.hook); {
		case !known:
			skipped = append(skipped, finding{Text: fmt.Sprintf("an object of %s is left out, because Helm does not know its %s", doc.file, release.HookAnnotation)})
		case !test || !j.SkipTests:
			hooks = appendDocument(hooks, doc.file, doc.text)
		}
	}
	text := strings.Join(slices.Concat(trimEnd(objects), []string{"\n"}, hooks), "")
	if len(j.ShowOnly) == 0 {
		return text, skipped, nil
	}
	text, err := showOnly(text, j.ShowOnly)
	return text, skipped, err
}

func appendDocument(parts []string, source, text string) []string {
	return append(parts, "---\n# Source: ", source, "\n", text, "\n")
}

// trimEnd removes the white space that parts would end with once joined.
func trimEnd(parts []string) []string {
	for i := len(parts) - 1; i >= 0; i-- {
		if parts[i] = strings.TrimRightFunc(parts[i], unicode.IsSpace); parts[i] != "" {
			break
		}
	}
	return parts
}

// installRank puts the kinds that Helm does not list after those that it does.
func installRank(kind string) int {
	if rank := slices.Index(releaseutil.InstallOrder, kind); rank >= 0 {
		return rank
	}
	return len(releaseutil.InstallOrder)
}

// hookEvents reads a hook annotation: whether Helm knows all its events, and whether one is a test.
func hookEvents(annotation string) (known, test bool) {
	for event := range strings.SplitSeq(annotation, ",") {
		switch release.HookEvent(strings.ToLower(strings.TrimSpace(event))) {
		case release.HookTest, "test-success":
			test = true
		case release.HookPreInstall, release.HookPostInstall, release.HookPreUpgrade, release.HookPostUpgrade,
			release.HookPreRollback, release.HookPostRollback, release.HookPreDelete, release.HookPostDelete:
		default:
			return false, false
		}
	}
	return true, test
}

var sourceComment = regexp.MustCompile(`# Source: [^/]+/(.+)`)

// showOnly selects by the comments in the finished text, as Helm does, and so
// keeps only the first document of a file in crds/.
func showOnly(manifest string, patterns []string) (string, error) {
	var docs []document
	for _, text := range helmSplit(manifest) {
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
