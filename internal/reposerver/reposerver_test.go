package reposerver

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/memfs"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// load loads a source with these Helm settings from a repository in memory, whose chart is in the folder chart.
func load(tb testing.TB, helm *argocd.Helm, fill func(*memfs.FS) error) (*render.Input, error) {
	tb.Helper()
	files := memfs.New()
	testenv.Check(tb, errors.Join(files.AddFile("chart/Chart.yaml", []byte("{apiVersion: v2, name: a, version: 1.0.0}")), fill(files)))
	app := &argocd.Application{Spec: argocd.Spec{Source: &argocd.Source{RepoURL: "local", Path: "chart", Helm: helm}}}
	loader := Loader{Fetcher: &Fetcher{Client: fetch.New(fetch.Config{})}, Checkout: func(argocd.Source) *fetch.Tree { return &fetch.Tree{Files: files} }}
	return loader.Load(tb.Context(), app, 0)
}

func TestPatternsAreBounded(t *testing.T) {
	for phrase, fill := range map[string]func(*memfs.FS) error{
		"searches more than 200000 files": func(files *memfs.FS) (err error) {
			for level := range 30 {
				next := fmt.Sprint("../", level+1)
				err = errors.Join(err, files.AddLink(fmt.Sprint("env/", level, "/a"), next), files.AddLink(fmt.Sprint("env/", level, "/b"), next))
			}
			return err
		},
		"more than 1000 values files": func(files *memfs.FS) (err error) {
			for i := range 1001 {
				err = errors.Join(err, files.AddFile(fmt.Sprintf("env/%d.yaml", i), nil))
			}
			return err
		},
		"not read": func(files *memfs.FS) error { return files.AddUnreadable("env/module", errors.New("not read")) },
	} {
		_, err := load(t, &argocd.Helm{ValueFiles: []string{"/env/**/*.yaml"}, IgnoreMissingValueFiles: true}, fill)
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want an error with %q", err, phrase)
		}
	}
}

func TestOverridesCannotChooseThePlugin(t *testing.T) {
	for text, want := range map[string]error{"Plugin: {name: helmbridge}": ErrUnsupported, "kustomize: {}": ErrNotAChart, "\ufeff# Nothing\r\n": nil} {
		_, err := load(t, nil, func(files *memfs.FS) error { return files.AddFile("chart/.argocd-source.yaml", []byte(text)) })
		if !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func FuzzOverrides(f *testing.F) {
	f.Add("helm: {valuesObject: {a: {b: null}}, parameters: [{name: a.c, value: '1'}], valueFiles: ['*.yaml']}")
	f.Fuzz(func(t *testing.T, text string) {
		// A values file with a URL would be fetched.
		if strings.Contains(strings.ToLower(text), "http") || strings.ContainsAny(text, `\$!`) {
			t.Skip()
		}
		const object = `{"a":{"b":1}}`
		helm := &argocd.Helm{ValuesObject: []byte(object), Parameters: []argocd.HelmParameter{{Name: "kept", Value: "1"}}}
		_, _ = load(t, helm, func(files *memfs.FS) error { return files.AddFile("chart/.argocd-source.yaml", []byte(text)) })
		if string(helm.ValuesObject) != object || helm.Parameters[0] != (argocd.HelmParameter{Name: "kept", Value: "1"}) {
			t.Errorf("the Application, which both sides of a preview share, became %+v", helm)
		}
	})
}

func TestAnApplicationAsPeopleSaveIt(t *testing.T) {
	const clean = "kind: Application\nspec:\n  source:\n    helm:\n      values: |\n        a: 1\n"
	want := testenv.Must(ParseApplication([]byte(clean)))(t)
	for name, text := range map[string]string{
		"BOM":      "\ufeff" + clean,
		"CRLF":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":   testenv.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))(t),
		"comments": "# Ours\n---\n" + clean + "---\n# Nothing more\n",
		"JSON":     `{"kind": "Application", "spec": {"source": {"helm": {"values": "a: 1\n"}}}}`,
		"anchors":  "base: &base {helm: {values: \"a: 1\\n\"}}\nkind: Application\nspec: {source: {<<: *base}}",
	} {
		if got, err := ParseApplication([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func FuzzParseApplication(f *testing.F) {
	f.Add("kind: Application\nspec: {sources: [{chart: a, helm: {valueFiles: [a]}}]}")
	f.Add("kind: List\nitems: [{kind: Application}]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ParseApplication([]byte(text)); err != nil {
			return
		}
		if _, err := ParseApplication([]byte(text + "\n---\nkind: Application\n")); err == nil && utf8.ValidString(text) {
			t.Error("a second Application was passed over")
		}
	})
}
