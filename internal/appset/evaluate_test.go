package appset

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func parseSpec(t rapid.TB, text string) (spec Spec) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

func evaluateFiles(spec Spec, files map[string]string) Result {
	content := map[string][]byte{}
	for key, text := range files {
		content[key] = []byte(text)
	}
	return Evaluate(Input{spec, map[string]map[string][]byte{"REPO HEAD": content, "REPO main": content}})
}

func TestEvaluate(t *testing.T) {
	var cases []struct {
		Name, Spec, Fault, Unknown string
		Files                      map[string]string
		Names                      []string
	}
	text, err := os.ReadFile("testdata/sets.yaml")
	if err != nil || yaml.UnmarshalStrict(text, &cases) != nil || len(cases) == 0 {
		t.Fatal("the cases cannot be read")
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			result := evaluateFiles(parseSpec(t, strings.NewReplacer("SPEC", "project: default", "CASE-", "").Replace(c.Spec)), c.Files)
			faults := strings.Join(result.Faults(), "\n")
			if !strings.HasPrefix(faults, c.Fault) || (faults == "") != (c.Fault == "") || strings.Contains(strings.ToUpper(faults), "CANARY") {
				t.Errorf("got the faults %q, want %q and no value", faults, c.Fault)
			}
			if got := result.Unknown[0]; !strings.Contains(got, c.Unknown) || (got == "") != (c.Unknown == "") {
				t.Errorf("got the unknown part %q, want %q", got, c.Unknown)
			}
			var names []string
			for _, entry := range result.Entries {
				names = append(names, entry.Name)
			}
			if c.Fault == "" && !slices.Equal(names, c.Names) {
				t.Errorf("got %v, want %v", names, c.Names)
			}
		})
	}
}

func TestTemplatesReachNothingOutside(t *testing.T) {
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		if functions()[name] != nil {
			t.Errorf("a template can call %s", name)
		}
	}
}

const filesGenerator = "{git: {repoURL: REPO, revision: HEAD, files: [{path: '*'}], values: {id: '{{ .id }}', url: '{{ .db.host }}'}}}"

func TestMayLoseName(t *testing.T) {
	const (
		matrix = "{matrix: {generators: [" + filesGenerator + ", {clusters: {%s}}]}%s}"
		merge  = "{merge: {mergeKeys: [server], generators: [{clusters: {}}, " + filesGenerator + "]}}"
		before = "{tenant: a, id: 1, db: {host: h, name: d}, server: s}"
	)
	plain := fmt.Sprintf(matrix, "", "")
	changed := func(old, next string) string { return strings.Replace(before, old, next, 1) }
	for name, c := range map[string]struct {
		generator, name, patch, before, after string
		want                                  bool
	}{
		"a field beside the name":         {plain, "{{ .tenant }}-{{ .db.name }}", "", before, changed("host: h", "host: i"), false},
		"the name's field":                {plain, "{{ .tenant | lower }}", "", before, changed("tenant: a", "tenant: b"), true},
		"the name's field is dropped":     {plain, "{{ .tenant }}", "", before, changed("tenant: a, ", ""), true},
		"below the name's field":          {plain, "{{ with .db }}{{ .name }}{{ end }}", "", before, changed("name: d", "name: e"), true},
		"a name of all parameters":        {plain, `{{ index . "tenant" }}`, "", before, changed("host: h", "host: i"), true},
		"a name through values":           {plain, "{{ .values.id }}", "", before, changed("id: 1", "id: 2"), true},
		"a name in the patch":             {plain, "x", "metadata: {name: {{ .id }}}", before, changed("id: 1", "id: 2"), true},
		"a patch of the spec":             {plain, "x", "spec: {info: [{name: {{ .id }}}]}", before, changed("id: 1", "id: 2"), false},
		"a selector's field":              {fmt.Sprintf(matrix, "", ", selector: {matchLabels: {id: '1'}}"), "x", "", before, changed("id: 1", "id: 2"), true},
		"a selector of clusters":          {fmt.Sprintf(matrix, "selector: {matchLabels: {a: '{{ .id }}'}}", ""), "x", "", before, changed("id: 1", "id: 2"), true},
		"a new file":                      {plain, "{{ .tenant }}", "", "", before, false},
		"a removed file":                  {plain, "x", "", before, "", true},
		"a longer list":                   {plain, "{{ .tenant }}", "", "[" + before + "]", "[" + before + ", {tenant: b}]", false},
		"a shorter list":                  {plain, "x", "", "[{}, {}]", "[{}]", true},
		"a file that cannot be read":      {plain, "x", "", "text", before, true},
		"a merge key":                     {merge, "{{ .name }}", "", before, changed("server: s", "server: t"), true},
		"a new file that merges":          {merge, "{{ .name }}-{{ .server }}", "", "", before, false},
		"a new file that merges the name": {merge, "{{ .tenant }}", "", "", before, true},
	} {
		t.Run(name, func(t *testing.T) {
			spec := parseSpec(t, fmt.Sprintf("{goTemplate: true, generators: [%s], template: {metadata: {name: %q}}, templatePatch: %q}", c.generator, c.name, c.patch))
			content := func(text string) []byte { return append([]byte(nil), text...) }
			if got := spec.MayLoseName(spec.Generators[0], content(c.before), content(c.after)); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

// The guess for generators that cannot be evaluated is tried on one that can.
func TestMayLoseNameMissesNoLoss(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b"})
	item := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("{tenant: %s, id: %s, db: {host: %s}}", word.Draw(t, "tenant"), word.Draw(t, "id"), word.Draw(t, "host"))
	})
	file := rapid.Map(rapid.SliceOfN(item, 0, 2), func(items []string) string { return "[" + strings.Join(items, ", ") + "]" })
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{
			"fixed", "{{ .tenant }}", "{{ $.db.host }}", "{{ .values.id }}", "{{ $d := .db }}{{ $d.host }}", `{{ get $ "id" }}`, `{{ (.db).host }}`,
		}).Draw(t, "name")
		selector := rapid.SampledFrom([]string{
			"null", "{matchLabels: {db.host: a}}", "{matchExpressions: [{key: id, operator: In, values: [a]}]}",
		}).Draw(t, "selector")
		generator := strings.TrimSuffix(filesGenerator, "}") + ", selector: " + selector + "}"
		spec := parseSpec(t, fmt.Sprintf("{goTemplate: true, generators: [%s], template: {metadata: {name: %q}}}", generator, name))
		before, after := file.Draw(t, "before"), file.Draw(t, "after")
		lost := evaluateFiles(spec, map[string]string{"a": before}).ByName()
		kept := evaluateFiles(spec, map[string]string{"a": after}).ByName()
		maps.DeleteFunc(lost, func(name string, _ Entry) bool { return kept[name].Name != "" })
		if len(lost) > 0 && !spec.MayLoseName(spec.Generators[0], []byte(before), []byte(after)) {
			t.Fatalf("the loss of %v was missed", slices.Collect(maps.Keys(lost)))
		}
	})
}
