package source

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const everyKind = `
- config_map: {name: a, namespace: other, key: k, revision: 7}
  secret: null
  optional: true
- secret: {name: b}
  target_path: db.password
- inline: {a: "no"}
- inline: ""
- file: secrets://s.yaml
- {file: f.yaml, decrypt: git-crypt, targetPath: null}
`

var anywhere = cmpopts.IgnoreTypes(values.Location{})

func TestParse(t *testing.T) {
	got, err := Parse("s", []byte(everyKind))
	want := []Source{
		{Position: "s[0]", Kind: &Object{Kind: kube.ConfigMap, Namespace: "other", Name: "a", Key: "k", Revision: "7"}, Optional: true},
		{Position: "s[1]", Kind: &Object{Kind: kube.Secret, Name: "b", Key: "values.yaml"}, TargetPath: values.Path{values.Key("db"), values.Key("password")}},
		{Position: "s[2]", Kind: &Inline{Tree: values.Tree{"a": "no"}}},
		{Position: "s[3]", Kind: &Inline{}},
		{Position: "s[4]", Kind: File("s.yaml"), Decrypt: decrypt.FormatSOPS},
		{Position: "s[5]", Kind: File("f.yaml"), Decrypt: decrypt.FormatGitCrypt},
	}
	if diff := cmp.Diff(want, got, anywhere); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{file: a}`:                                         "s is a map, but must be a list",
		"- file: a\n---\n- file: b":                         "several YAML documents",
		`[CANARY]`:                                          "s[0]: it is a string, but must be a map",
		`[null]`:                                            "s[0]: it is null",
		`[{}]`:                                              "needs one of configMap, secret, inline and file",
		`[{file: a}, {configmap: {name: a}}]`:               `s[1]: unknown key "configmap". Did you mean "configMap"?`,
		`[{file: a, target_pth: CANARY}]`:                   `Did you mean "target_path"?`,
		`[{file: a, optinal: null}]`:                        `Did you mean "optional"?`,
		`[{secret: {nme: a}}]`:                              `unknown key "secret.nme". Did you mean "name"?`,
		`[{secret: a}]`:                                     "secret is a string, but must be a map",
		`[{secret: {key: a}}]`:                              "secret needs a name",
		`[{secret: {name: 1}}]`:                             "secret.name is a number, but must be a string",
		`[{secret: {name: ../x}}]`:                          "not a valid name",
		`[{secret: {name: a, namespace: a/b}}]`:             "not a valid namespace",
		`[{secret: {name: a, key: ""}}]`:                    "not a valid key",
		`[{file: a, inline: CANARY}]`:                       "it has inline and file",
		`[{file: a, targetPath: a, target_path: b}]`:        "the same key",
		`[{file: a, targetPath: "a..b"}]`:                   "targetPath: the path has an empty key",
		`[{file: a, optional: "true"}]`:                     "must be true or false",
		`[{file: a, decrypt: CANARY}]`:                      "must be sops or git-crypt",
		`[{file: ""}]`:                                      "the path is empty",
		`[{file: "https://u:CANARY@example.com/v"}]`:        "https:// is not supported",
		`[{file: "secrets://a", decrypt: git-crypt}]`:       "secrets:// means SOPS",
		`[{file: "secrets://a", decrypt: none}]`:            "secrets:// means SOPS",
		`[{file: "secrets+age-import:///k?s.yaml"}]`:        "write secrets://PATH with the path that follows",
		`[{file: "secrets+gpg-import-kubernetes://a#k?s"}]`: "the sidecar's keys folder",
		`[{file: "secrets+literal://CANARY"}]`:              "name that with targetPath",
		`[{file: a, under: a, targetPath: b}]`:              "it has targetPath and under",
		`[{kind: Secret, name: a}]`:                         "Write {configMap: {name: …}} or {secret",
		`[{file: a, priority: 1}]`:                          `unknown key "priority". The keys are`,
		"- inline: {a: 1}\n  inline: {b: CANARY}":           `line 2: the key "inline" is set twice`,
		"- secret:\n    name: a\n    name: b":               `line 3: the key "name" is set twice`,
		`[{file: a, targetPath: "a` + strings.Repeat("[65535]", 90) + `"}]`: "add up to more than the limit of 262144",
		"[" + strings.Repeat(`{file: a, under: "a[65535]"},`, 5) + "]":      "s[4]: the indexes in the paths",
		`[{inline: [CANARY]}]`:                         "must be text or a map",
		`[{inline: {a: CANARY}, targetPath: a}]`:       "need text",
		"[" + strings.Repeat("{file: a},", 1001) + "]": "over the limit of 1000",
	} {
		_, err := Parse("s", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%.60s: got %v, want %q and no value", text, err, want)
		}
	}
}

func TestDecodeChecksAroundUnknowns(t *testing.T) {
	fine := []any{Unknown{}, values.Tree{"secret": Unknown{}}, values.Tree{"secret": values.Tree{"name": Unknown{}}, "optional": Unknown{}}}
	if _, err := Decode("s", fine); err != nil {
		t.Error(err)
	}
	_, err := Decode("s", append(fine, values.Tree{"inline": Unknown{}, "optionl": true}))
	if err == nil || !strings.Contains(err.Error(), `s[3]: unknown key "optionl"`) {
		t.Errorf("got %v", err)
	}
}

// What Parse accepts names one kind an entry, and survives being written as a plugin parameter.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		everyKind, "", `[{"inline": "a: 1\n", "targetPath": "a\\.b[1]"}]`, "- &a {file: x}\n- *a", `[{inline: {}}]`,
		`[{inline: [1, a], under: "a[1]", decrypt: none}, {inline: false, under: b}, {file: "secrets://?sops!x"}]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		sources, err := Parse("s", text)
		if err != nil {
			return
		}
		written, err := Encode(sources)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse("s", written)
		if diff := cmp.Diff(sources, again, anywhere, cmp.Comparer(sameNumber)); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	})
}

func sameNumber(a, b json.Number) bool {
	x, _ := a.Float64()
	y, _ := b.Float64()
	return x == y
}

func TestANonBreakingSpaceIsNamed(t *testing.T) {
	for _, text := range []string{"- file:\u00a0a.yaml", "- secret:\n    name:\u00a0a", "-\u00a0file: a.yaml", "-\u00a0file:\u00a0a.yaml"} {
		if _, err := Parse("sources", []byte(text)); err == nil || !strings.Contains(err.Error(), "non-breaking space") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
