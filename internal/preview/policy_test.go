package preview

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

func TestWhatEnforceRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		outcome Outcome
		refused bool
	}{
		"a change":                          {Outcome{Effect: Changes}, false},
		"a broken render":                   {Outcome{Effect: Breaks}, true},
		"a missing login":                   {Outcome{Effect: NotPreviewed, Unchecked: true}, true},
		"what the apply will check":         {Outcome{Effect: NotPreviewed}, false},
		"lost values":                       {Outcome{Effect: Changes, Losses: []Loss{{GoesOn: true}}}, true},
		"a loss that Terraform will follow": {Outcome{Losses: []Loss{{updatedByTerraform: true}}}, false},
		"a destroy":                         {Outcome{Effect: Breaks, destroyed: true, Losses: []Loss{{destroyed: true}}}, false},
		"a destroy beside a removed key":    {Outcome{Effect: Breaks, destroyed: true, Losses: []Loss{{destroyed: true}, {}}}, true},
	} {
		c.outcome.App = "argocd/shop"
		if got := (Policy{Mode: Enforce}).Refuses(c.outcome); got != c.refused {
			t.Errorf("%s: refused is %v", name, got)
		}
		if (Policy{Mode: Warn}).Refuses(c.outcome) || (Policy{Mode: Enforce, Except: []string{"*/sh*"}}).Refuses(c.outcome) {
			t.Errorf("%s is refused without enforce, or in spite of an exception", name)
		}
	}
}

func TestWhatFailsTheReport(t *testing.T) {
	kustomize := NotPreviewedFor("argocd/shop", reposerver.ErrNotAChart)
	noLogin := NotPreviewedFor("argocd/shop", errors.New("401"))
	if (Policy{}).FailsReport(kustomize) || !(Policy{Mode: Enforce}).FailsReport(kustomize) || !(Policy{}).FailsReport(noLogin) {
		t.Error("kustomize should fail the report only under enforce, and a missing login always")
	}
}

func withKeys(projects string, keys ...string) *kube.Object {
	o := &kube.Object{UID: "uid", Data: map[string][]byte{}, Annotations: map[string]string{argocd.ProjectsAnnotation: projects}}
	for _, key := range keys {
		o.Data[key] = nil
	}
	return o
}

func TestWhatIsWritten(t *testing.T) {
	alone := Writer{Keys: []string{"a", "b"}, Granted: true}
	beside := Writer{Owner: publish.Owner{Others: kube.Fields{Keys: []string{"b"}}}, Keys: []string{"a"}}
	entry := Writer{Owner: publish.Owner{OtherEntries: 1, OtherProjects: []string{"theirs"}}, Keys: []string{"a"}, Granted: true, Entry: true}
	c := map[string][]byte{"c": nil}
	for name, test := range map[string]struct {
		do   func(*Change)
		want string
	}{
		"new keys replace the old":       {func(change *Change) { change.Write(alone, c, []string{"other"}, Known) }, "[c] [other]"},
		"a grant is withdrawn":           {func(change *Change) { change.Write(alone, c, nil, Known) }, "[c] []"},
		"an unknown grant keeps the old": {func(change *Change) { change.Write(alone, c, []string{""}, Known) }, "[c] [shop]"},
		"another writer's part stays":    {func(change *Change) { change.Write(beside, c, nil, Known) }, "[b c] [shop]"},
		"an entry joins":                 {func(change *Change) { change.Write(Writer{Entry: true}, c, []string{"other"}, Known) }, "[a b c] [other shop]"},
		"an entry's grant changes":       {func(change *Change) { change.Write(entry, c, []string{"other"}, Known) }, "[b c] [other theirs]"},
		"the last entry leaves":          {func(change *Change) { change.Remove(Writer{Keys: alone.Keys, Entry: true}, true) }, "[] [shop]"},
		"a sole writer deletes":          {func(change *Change) { change.Remove(alone, true) }, "gone"},
		"one of two writers leaves":      {func(change *Change) { change.Remove(beside, true) }, "[b] [shop]"},
	} {
		change := NewChange(kube.ID{}, withKeys("shop", "a", "b"))
		test.do(&change)
		got := "gone"
		if change.After != nil {
			got = fmt.Sprint(slices.Sorted(maps.Keys(change.After.Data)), argocd.Projects(change.After))
		}
		if got != test.want || len(change.Before.Data) != 2 {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestWhatALossDoes(t *testing.T) {
	git := func(key string, optional bool) argocd.Reference {
		return argocd.Reference{Route: argocd.RouteGit, Project: "shop", Source: 1, Key: key, Optional: optional}
	}
	sidecar := argocd.Reference{Route: argocd.RouteSidecar, Project: "shop", Key: "a.yaml", Optional: true}
	manifests := argocd.Reference{Route: argocd.RouteGit, Project: "shop", Key: "*"}
	for name, c := range map[string]struct {
		reference argocd.Reference
		after     *kube.Object
		want      string
	}{
		"another key goes":          {git("b.yaml", false), withKeys("shop", "b.yaml"), "nothing"},
		"its key goes":              {git("a.yaml", false), withKeys("shop", "b.yaml"), "stops"},
		"an optional key goes":      {git("a.yaml", true), withKeys("shop", "b.yaml"), "goes on"},
		"one match goes":            {git("*.yaml", false), withKeys("shop", "b.yaml"), "goes on"},
		"the last match goes":       {git("*.yaml", false), withKeys("shop"), "stops"},
		"the repository goes":       {git("a.yaml", true), nil, "stops"},
		"an optional object goes":   {sidecar, nil, "goes on"},
		"an optional grant goes":    {sidecar, withKeys("other", "a.yaml"), "stops"},
		"a manifest goes":           {manifests, withKeys("shop", "b.yaml"), "nothing"},
		"the last manifest goes":    {manifests, withKeys("shop"), "nothing"},
		"the manifests' grant goes": {manifests, withKeys("", "a.yaml"), "stops"},
	} {
		loss := Change{Before: withKeys("shop", "a.yaml", "b.yaml"), After: c.after}.loss(c.reference)
		got := map[bool]string{true: "goes on", false: "stops"}[loss.GoesOn]
		if loss.Consequence == "" {
			got = "nothing"
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %s", name, loss, c.want)
		}
	}
}
