package patch

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/manifest"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// kustomizeBuild runs the real command on one manifest, and keeps its order.
func kustomizeBuild(t *testing.T, objects string, patches []Patch) (string, error) {
	t.Helper()
	asText := slices.Clone(patches)
	for i := range asText {
		asText[i].Structured = false
	}
	list, err := Encode(asText)
	dir := t.TempDir()
	kustomization := "resources: [objects.yaml]\nsortOptions: {order: fifo}\npatches:\n" + string(list)
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600),
		os.WriteFile(filepath.Join(dir, "objects.yaml"), []byte(objects), 0o600))
	testenv.NeedsTools(t)
	program, missing := exec.LookPath("kustomize")
	if err != nil || missing != nil {
		t.Fatalf("cannot run the command that `.ci/tools kustomize` installs: %v", errors.Join(err, missing))
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, "build", dir)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(out), nil
}

// objectsIn reads a manifest as Kubernetes would, with the items of a List last, where kustomize puts them.
func objectsIn(t *testing.T, text string) []values.Tree {
	t.Helper()
	var objects, items []values.Tree
	for span := range manifest.Documents(text) {
		object, err := values.Parse([]byte(span.In(text)))
		if err != nil {
			t.Fatal(err)
		}
		list, _ := object["items"].([]any)
		for _, item := range list {
			tree, _ := item.(values.Tree)
			items = append(items, tree)
		}
		metadata, _ := object["metadata"].(values.Tree)
		if metadata["annotations"] == nil {
			delete(metadata, "annotations")
		}
		if object["kind"] == "Widget" {
			items = append(items, object)
		} else if list == nil {
			objects = append(objects, object)
		}
	}
	return append(objects, items...)
}

const (
	deployment  = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: apps}"
	job         = "apiVersion: batch/v1, kind: Job, metadata: {name: migrate}"
	anyObject   = "kind: any, metadata: {name: any}"
	addLabel    = "patch: {kind: any, metadata: {name: any, labels: {patched: 'yes'}}}"
	copyAndMove = "{op: copy, from: /metadata, path: /a}, {op: move, from: /a, path: /b}"
	renameMap   = "{patch: [{op: replace, path: /metadata/name, value: renamed}], target: {kind: ConfigMap}}"
)

func podPatch(spec string) string {
	return "{patch: {" + deployment + ", spec: {template: {spec: {" + spec + "}}}}}"
}

func operations(kind, list string) string {
	return "{target: {kind: " + kind + "}, patch: [" + list + "]}"
}

// examples are lists of patches for testdata/objects.yaml.
var examples = map[string][]string{
	"a scalar":                {"{patch: {" + deployment + ", spec: {replicas: 3}}}"},
	"a null":                  {"{patch: {" + deployment + ", spec: {replicas: null}}}"},
	"lists merge by key":      {podPatch("containers: [{name: web, args: [c], env: [{name: B, value: '3'}, {name: C, value: '4'}]}]")},
	"a new container":         {podPatch("containers: [{name: new, image: new}], tolerations: [{key: a}]")},
	"a deleted container":     {podPatch("containers: [{name: proxy, $patch: delete}]")},
	"a replaced list":         {podPatch("containers: [{name: only}, {$patch: replace}]")},
	"a deleted object":        {"{patch: {" + deployment + ", $patch: delete}}"},
	"a deleted item":          {"{patch: {" + anyObject + ", $patch: delete}, target: {name: first}}"},
	"a custom resource":       {"{patch: {" + anyObject + ", spec: {parts: [{name: b}]}}, target: {group: example.org}}"},
	"strings stay strings":    {"{patch: {" + anyObject + ", data: {answer: 'on', port: '1', new: '0123'}}, target: {kind: ConfigMap}}"},
	"a block scalar as text":  {`{patch: "kind: a\nmetadata: {name: a}\ndata:\n  script: |\n    echo b\n", target: {kind: ConfigMap}}`},
	"several documents":       {`{patch: "{` + deployment + `, spec: {paused: true}}\n---\n{` + job + `, a: 1}"}`},
	"every object":            {"{" + addLabel + ", target: {}}"},
	"a pattern":               {"{" + addLabel + ", target: {name: 'w.b|mig.*', version: v1}}"},
	"a namespace":             {"{" + addLabel + ", target: {namespace: default}}"},
	"a label selector":        {"{" + addLabel + ", target: {labelSelector: 'app in (web),!tier'}}"},
	"an annotation selector":  {"{" + addLabel + ", target: {annotationSelector: helm.sh/hook}}"},
	"a label of a patch":      {"{" + addLabel + ", target: {kind: Job}}", operations("Job, labelSelector: patched", "{op: add, path: /a, value: 1}")},
	"JSON as text":            {`{patch: '[{"op": "add", "path": "/spec/versions/-", "value": {"name": "v2"}}]', target: {name: widgets.*}}`},
	"copy, move and test":     {operations("Job", "{op: test, path: /kind, value: Job}"), operations("Job", copyAndMove)},
	"the first annotation":    {operations("ServiceAccount", "{op: add, path: /metadata/annotations/example.org~1role, value: a}")},
	"replaced annotations":    {operations("ConfigMap", "{op: replace, path: /metadata/annotations, value: {a: b}}")},
	"references follow":       {renameMap},
	"the old name matches":    {renameMap, "{" + addLabel + ", target: {name: settings}}"},
	"the new name matches":    {renameMap, "{patch: {apiVersion: v1, kind: ConfigMap, metadata: {name: renamed, namespace: apps}, a: 1}}"},
	"a name change allowed":   {"{patch: {kind: any, metadata: {name: new}}, target: {kind: ServiceAccount}, options: {allowNameChange: true}}"},
	"a kind change allowed":   {"{patch: {kind: StatefulSet, metadata: {name: any}}, target: {kind: Deployment}, options: {allowKindChange: true}}"},
	"a change of namespace":   {operations("ServiceAccount", "{op: replace, path: /metadata/namespace, value: other}")},
	"fails: a missing path":   {operations("Job", "{op: remove, path: /spec/a}")},
	"fails: a failed test":    {operations("Job", "{op: test, path: /kind, value: Pod}")},
	"fails: no kind is left":  {operations("Job", "{op: remove, path: /kind}")},
	"fails: a list for a map": {"{patch: {" + deployment + ", spec: [a]}}"},
	"fails: no namespace":     {"{patch: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, a: 1}}"},
}

// applyBothWays returns the error of each side, and compares their objects if there is none.
func applyBothWays(t *testing.T, entries []string) (ours, theirs error) {
	t.Helper()
	objects, err := os.ReadFile("testdata/objects.yaml")
	if err != nil {
		t.Fatal(err)
	}
	patches := mustParse(t, "- "+strings.Join(entries, "\n- "))
	want, theirs := kustomizeBuild(t, string(objects), patches)
	got, ours := Apply(patches, string(objects))
	if ours != nil || theirs != nil {
		return ours, theirs
	}
	if got[0] == string(objects) {
		t.Error("nothing changed")
	}
	if diff := cmp.Diff(objectsIn(t, want), objectsIn(t, got[0])); diff != "" {
		t.Errorf("%q, -kustomize +ours:\n%s", entries, diff)
	}
	return nil, nil
}

func TestObjectsEqualKustomizes(t *testing.T) {
	for name, entries := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours, theirs := applyBothWays(t, entries)
			if fails := strings.HasPrefix(name, "fails"); (theirs != nil) != fails || (ours != nil) != fails {
				t.Errorf("kustomize: %v\nours: %v", theirs, ours)
			}
		})
	}
}

func TestSequencesOfPatchesEqualKustomizes(t *testing.T) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(examples)), func(name string) bool { return strings.HasPrefix(name, "fails") })
	random := rand.New(rand.NewPCG(1, 2))
	compared := 0
	for range 30 {
		var entries []string
		for _, i := range random.Perm(len(names))[:4] {
			entries = append(entries, examples[names[i]]...)
		}
		switch ours, theirs := applyBothWays(t, entries); {
		case ours == nil && theirs == nil:
			compared++
		case ours == nil || theirs == nil && !strings.Contains(ours.Error(), "matches no object"):
			t.Errorf("%q\nkustomize: %v\nours: %v", entries, theirs, ours)
		}
	}
	if compared < 20 {
		t.Errorf("only %d sequences were compared", compared)
	}
}
