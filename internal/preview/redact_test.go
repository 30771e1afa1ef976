package preview

import (
	"cmp"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
)

func TestOnlyTheChartsTextIsHidden(t *testing.T) {
	r := &redactor{privateKeys: map[string]bool{"t": true, "render": true, "chart": true, "type": true, "key": true, "newcomer": false}}
	const (
		placeholders = " (this message is from a render with placeholders for secret values)"
		schema       = "does not render: chart web: " + schemaHeading + ":\n"
	)
	for note, want := range map[string]string{
		"renders with the change, and does not without it":                              "",
		"does not render: chart web: a.yaml:1: the chart failed; details are withheld ": "",
		"does not render: chart web: not for t or newcomer" + placeholders:              "does not render: chart web: not for (hidden) or (hidden)" + placeholders,
		schema + "- users.type: must be of type string":                                 schema + "- users.(hidden): must be of type string",
		schema + `- a: must not have "newcomer", "t"`:                                   schema + `- a: must not have "newcomer", "(hidden)"`,
		"lint: newcomer.key (set by file a) is not a key of the chart":                  "lint: newcomer.(hidden) (set by file a) is not a key of the chart",
	} {
		if got := r.hideKeys(note); got != cmp.Or(want, note) {
			t.Errorf("%q became %q", note, got)
		}
	}
}

func TestASensitiveWordStaysInOurOwnSentences(t *testing.T) {
	sensitive := Marked{"cluster": true, "render": true, "content": true, "required": true}
	for note, want := range map[string]string{
		"does not prune by itself, so what is removed stays in the cluster":         "",
		NotPreviewedFor("a", ErrNotKnownYet).Notes[0]:                               "",
		"does not render: chart web: a.yaml:1: " + helm.CalledFail + ": no cluster": "does not render: chart web: a.yaml:1: " + helm.CalledFail + ": no (hidden)",
		"lint: a (set by file cluster.yaml) is not required":                        "lint: a (set by file (hidden).yaml) is not required",
	} {
		if got := sensitive.HideInNote(note); got != cmp.Or(want, note) {
			t.Errorf("%q became %q", note, got)
		}
	}
}
