package chart

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// compareWithHelm renders the chart in dir both ways. Both must fail, or neither.
func compareWithHelm(t *testing.T, dir, valuesText string, req Request, fails bool) {
	t.Helper()
	valuesFile := filepath.Join(t.TempDir(), "values.yaml")
	if err := os.WriteFile(valuesFile, []byte(valuesText), 0o600); err != nil {
		t.Fatal(err)
	}
	if req.Name == "" {
		req.Name = "rel"
	}
	req.Chart, req.Values = readChart(t, dir), parse(t, valuesText)
	want, helmErr := helmTemplate(t, dir, valuesFile, req)
	got, err := try(t, req)
	if (helmErr != nil) != fails || (err != nil) != fails {
		t.Fatalf("want failure: %t\nHelm: %v\nours: %v", fails, helmErr, err)
	}
	if !fails {
		if diff := cmp.Diff(want, got.Manifest); diff != "" {
			t.Errorf("-Helm +ours:\n%s", diff)
		}
	}
}

func TestOptionsMatchHelm(t *testing.T) {
	for name, c := range map[string]struct {
		req    Request
		values string
		fails  bool
	}{
		"defaults":                   {},
		"namespace":                  {req: Request{Namespace: "prod"}},
		"CRDs":                       {req: Request{IncludeCRDs: true}},
		"no tests":                   {req: Request{SkipTests: true}},
		"upgrade":                    {req: Request{IsUpgrade: true}},
		"API versions":               {req: Request{APIVersions: []string{"example.org/v1", "example.org/v1/Widget"}}},
		"short Kubernetes version":   {req: Request{KubeVersion: "1.30+"}},
		"vendor Kubernetes version":  {req: Request{KubeVersion: "v1.30.2-eks-1"}},
		"old Kubernetes version":     {req: Request{KubeVersion: "1.24"}, fails: true},
		"invalid Kubernetes version": {req: Request{KubeVersion: "new"}, fails: true},
		"show one":                   {req: Request{ShowOnly: []string{"templates/workload.yaml"}}},
		"show overlapping patterns":  {req: Request{ShowOnly: []string{"charts/*/templates/*", "templates/h*", "templates/*"}}},
		"show CRDs":                  {req: Request{ShowOnly: []string{"crds/*", "charts/db/crds/*"}, IncludeCRDs: true}},
		"show an empty template":     {req: Request{ShowOnly: []string{"templates/empty.yaml"}}, fails: true},
		"show a skipped test":        {req: Request{ShowOnly: []string{"templates/tests/*"}, SkipTests: true}, fails: true},
		"show a broken pattern":      {req: Request{ShowOnly: []string{"templates/["}}, fails: true},
		"name with an underscore":    {req: Request{Name: "team_web"}, fails: true},
		"name of 53 characters":      {req: Request{Name: strings.Repeat("n", 53)}},
		"name of 54 characters":      {req: Request{Name: strings.Repeat("n", 54)}, fails: true},
		"schema":                     {values: "replicaCount: -1", fails: true},
		"schema of an alias":         {values: "cache: {service: {port: 70000}}", fails: true},
		"schema of a disabled chart": {values: "db: {enabled: false, service: {port: 70000}}"},
		"schema skipped":             {values: "replicaCount: -1", req: Request{SkipSchemaValidation: true}},
		"subchart off by condition":  {values: "db: {enabled: false}", req: Request{IncludeCRDs: true}},
		"subchart off by tag":        {values: "tags: {speed: false}"},
		"subchart is not a map":      {values: "db: text", fails: true},
		"globals":                    {values: "global: {region: south, more: {a: 1}}"},
		"null deletes a default":     {values: "probe: {http: null}\nimage: null\ncache: {tuning: {b: null}}"},
		"null with no default":       {values: "extra: null\nnested: {extra: null}"},
		"empty lists and maps":       {values: "env: []\nextra: {list: [], map: {}, text: '', items: [[], {}, null]}"},
		"long integer":               {values: "id: 123456789012"},
		"integer past 2^53":          {values: "id: 9007199254740993"},
		"YAML 1.1":                   {values: "{country: NO, on: 1, v: 1.10, sha: 1234e56, id: 012345670123}"},
		"map over a scalar":          {values: "image: {tag: {a: 1}}\nprobe: {http: 1}"},
		"broken tpl value":           {values: "greeting: '{{ end }}'", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compareWithHelm(t, "testdata/shop", c.values, c.req, c.fails)
		})
	}
}

func TestOddChartsMatchHelm(t *testing.T) {
	const hook = "kind: Job\nmetadata: {annotations: {helm.sh/hook: post-delete}}"
	for name, c := range map[string]struct {
		files files
		fails bool
	}{
		"no templates":            {},
		"only a hook":             {files: files{"templates/a.yaml": hook}},
		"only CRDs":               {files: files{"crds/a.yaml": "kind: A\n\n\n", "crds/b.txt": "ignored", "crds/c.yml": "not: [yaml\n \n"}},
		"empty hook annotation":   {files: files{"templates/a.yaml": "kind: A\nmetadata: {annotations: {helm.sh/hook: }}"}},
		"Windows line ends":       {files: files{"templates/a.yaml": "kind: B\r\n---\r\nkind: A\r\n"}},
		"byte order mark":         {files: files{"templates/a.yaml": "\uFEFFkind: A\n"}},
		"text after a separator":  {files: files{"templates/a.yaml": "kind: B\n--- # why\nkind: A\n---kind: C"}},
		"keys in another case":    {files: files{"templates/a.yaml": "Kind: Service\n---\nKIND: Secret\nMetadata: {Annotations: {helm.sh/hook: test}}"}},
		"kind is a number":        {files: files{"templates/a.yaml": "kind: 2\n---\nkind: 10\n---\nkind: true"}},
		"name ends like notes":    {files: files{"templates/MORE-NOTES.txt": "not: [yaml", "templates/a.txt": "kind: A"}},
		"invalid YAML":            {files: files{"templates/a.yaml": "kind: A\nspec:\n  a: 1\n b: 2"}, fails: true},
		"a list at the top":       {files: files{"templates/a.yaml": "- kind: A"}, fails: true},
		"annotation is a map":     {files: files{"templates/a.yaml": "metadata: {annotations: {a: {b: c}}}"}, fails: true},
		"infinity":                {files: files{"templates/a.yaml": "kind: A\nspec: {a: .inf}"}, fails: true},
		"null key":                {files: files{"templates/a.yaml": "kind: A\nspec: {~: a}"}, fails: true},
		"template does not parse": {files: files{"templates/_a.tpl": "{{ if }}"}, fails: true},
		"env is not a function":   {files: files{"templates/a.yaml": `a: {{ env "HOME" }}`}, fails: true},
		"empty schema":            {files: files{"values.schema.json": ""}, fails: true},
		"URN in a schema":         {files: files{"values.schema.json": `{"$ref": "urn:example:values"}`}},
		"library":                 {files: files{"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0, type: library}"}, fails: true},
		"missing subchart":        {files: files{"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: db}]}"}, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			writeFiles(t, dir, newChart(c.files))
			compareWithHelm(t, dir, "", Request{IncludeCRDs: true}, c.fails)
		})
	}
}
