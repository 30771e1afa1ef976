package preview

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

var tenantsID = kube.ID{Kind: kube.ConfigMap, Namespace: "values", Name: "tenants"}

const (
	tenantFiles     = "{git: {repoURL: 'http://values/shop/tenants.git', files: [{path: '*.yaml'}]}}"
	tenantsEachSite = "{matrix: {generators: [" + tenantFiles + ", {clusters: {}}]}}"
	// lostObject stands for an object that does not exist.
	lostObject = "lost"
)

func setPreviewer(t *testing.T) *Previewer {
	p := &Previewer{}
	p.Loader.Pipeline.Renderer = chart.NewRenderer()
	t.Cleanup(p.Loader.Pipeline.Renderer.Close)
	return p
}

// tenantsObject reads entries such as "a=x/h": the key a.yaml with the name x and the host h. An empty name is left out.
func tenantsObject(entries string) *kube.Object {
	if entries == lostObject {
		return nil
	}
	o := &kube.Object{ID: tenantsID, Data: map[string][]byte{}, Annotations: map[string]string{argocd.ProjectsAnnotation: "shop"}}
	for entry := range strings.FieldsSeq(entries) {
		key, fields, _ := strings.Cut(entry, "=")
		name, host, _ := strings.Cut(fields, "/")
		o.Data[key+".yaml"] = []byte(strings.Replace(fmt.Sprintf("name: %s\nhost: %q\n", name, host), "name: \n", "", 1))
	}
	return o
}

// tenantsSurvey has a set, and live Applications by name. "a!" is being deleted, and "a+" has delete hooks and reads a.yaml.
func tenantsSurvey(t *testing.T, generators, more, live string) *argocd.Survey {
	set := &argocd.ApplicationSet{}
	testenv.Check(t, yaml.Unmarshal(fmt.Appendf(nil, `{metadata: {namespace: argocd, name: tenants},
		spec: {goTemplate: true, goTemplateOptions: [missingkey=error],
		generators: [%s], template: {metadata: {name: '{{ .name }}'}, spec: {source: {path: '{{ .host }}'}}}, %s}}`, cmp.Or(generators, tenantFiles), more), set))
	survey := &argocd.Survey{
		Scope:     argocd.Scope{Namespace: "argocd", ValuesNamespace: "values", ServerURL: "http://values"},
		KnownSets: map[string]*argocd.ApplicationSet{set.Key(): set},
	}
	for written := range strings.FieldsSeq(live) {
		app := &argocd.Application{}
		app.Namespace, app.Name = "argocd", strings.TrimRight(written, "!+")
		app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "tenants"}}
		app.Spec.Sources = []argocd.Source{
			{Helm: &argocd.Helm{ValueFiles: []string{"$own/" + app.Name + ".yaml"}}}, {RepoURL: "http://values/shop/tenants.git", Ref: "own"},
		}
		if strings.HasSuffix(written, "!") {
			app.DeletionTimestamp = &metav1.Time{}
		} else if strings.HasSuffix(written, "+") {
			app.Finalizers = []string{"post-delete-finalizer.argocd.argoproj.io"}
		}
		survey.Apps = append(survey.Apps, app)
	}
	return survey
}

func TestCheckDeletions(t *testing.T) {
	const (
		needsAllowance = "set delete_applications = true"
		refill         = "applicationsSync: create-update"
	)
	p := setPreviewer(t)
	for name, c := range map[string]struct {
		generators, policy  string
		live, before, after string
		// allowed gives delete_applications to the resource, whose key is a.yaml.
		allowed, unlisted bool
		knowledge         Knowledge

		// deleted ends in "?" if only the set can tell which of those go.
		deleted, refusal string
		undecided        bool
	}{
		"a new entry":                          {live: "b", before: "b=b", after: "a=a b=b"},
		"a first entry":                        {before: lostObject, after: "a=a"},
		"a changed value":                      {live: "a", before: "a=a/1", after: "a=a/2"},
		"a removed key":                        {live: "a b", before: "a=a b=b", after: "b=b", refusal: "would delete argocd/a, which the key a.yaml"},
		"a removed key, allowed":               {live: "a b", before: "a=a b=b", after: "b=b", allowed: true, deleted: "argocd/a"},
		"the last key, allowed":                {live: "a", before: "a=a", allowed: true, deleted: "argocd/a"},
		"a key without a live Application":     {live: "b", before: "a=a b=b", after: "b=b"},
		"a key whose Application is going":     {live: "a!", before: "a=a", deleted: "argocd/a"},
		"another's key, allowed":               {live: "a b", before: "a=a b=b", after: "a=a", allowed: true, refusal: "would delete argocd/b"},
		"a renamed key with the same name":     {live: "a", before: "a=a", after: "c=a"},
		"a changed name":                       {live: "a", before: "a=a", after: "a=c", refusal: needsAllowance},
		"a changed name, allowed":              {live: "a", before: "a=a", after: "a=c", allowed: true, deleted: "argocd/a"},
		"an invalid name, allowed":             {live: "a", before: "a=a", after: "a=A_", allowed: true, refusal: "fix the key a.yaml", undecided: true},
		"another's name, allowed":              {live: "a b", before: "a=a b=b", after: "a=b b=b", allowed: true, refusal: "the same name. It would delete argocd/a"},
		"a new entry with another's name":      {live: "b", before: "b=b", after: "a=b b=b", refusal: "a.yaml and the key b.yaml", undecided: true},
		"one of two with the same name goes":   {live: "b", before: "a=b b=b", after: "b=b"},
		"side by side with another's removal":  {live: "a b c", before: "a=a c=c", after: "c=c", allowed: true, deleted: "argocd/a"},
		"a change beside another's removal":    {live: "a b", before: "a=a/1", after: "a=a/2"},
		"a lost object, allowed":               {live: "a b", before: lostObject, after: "a=a", allowed: true, refusal: refill},
		"a lost object and a broken entry":     {live: "a b", before: lostObject, after: "a=", allowed: true, refusal: refill},
		"a lost object, whole again":           {live: "a b", before: lostObject, after: "a=a b=b"},
		"a lost object under create-update":    {policy: "create-update", live: "a b", before: lostObject, after: "a=a"},
		"a removed key under create-only":      {policy: "create-only", live: "a", before: "a=a", allowed: true},
		"a removed key under create-delete":    {policy: "create-delete", live: "a", before: "a=a", refusal: needsAllowance},
		"an entry breaks":                      {live: "a", before: "a=a", after: "a="},
		"an entry is fixed":                    {live: "a", before: "a=", after: "a=a"},
		"an entry is fixed with another name":  {live: "a", before: "a=", after: "a=c", refusal: "would delete argocd/a"},
		"a broken entry goes, allowed":         {live: "a b", before: "a= b=b", after: "b=b", allowed: true, deleted: "argocd/a"},
		"a fix would delete another's":         {live: "a b", before: "a=", after: "a=a", allowed: true, refusal: "would delete argocd/b"},
		"a removal beside a broken entry":      {live: "a b", before: "a=a b=", after: "b=", allowed: true, refusal: "fix the key b.yaml", undecided: true},
		"one of two broken entries goes":       {live: "a b", before: "a= b=", after: "b=", refusal: "fix the key b.yaml", undecided: true},
		"a hook reads the key":                 {live: "a+", before: "a=a", allowed: true, refusal: "has delete hooks and reads the key a.yaml"},
		"a hook reads a key that stays":        {live: "a+", before: "a=a", after: "a=c", allowed: true, deleted: "argocd/a"},
		"an unknown value":                     {live: "a", before: "a=a", after: "a=a/" + Placeholder, knowledge: WithPlaceholders},
		"an unknown name":                      {live: "a", before: "a=a", after: "a=unknown", knowledge: WithPlaceholders, refusal: "not known", undecided: true},
		"unknown content":                      {live: "a", before: "a=a", knowledge: AfterUnknown, refusal: "not known", undecided: true},
		"unknown content, allowed":             {live: "a", before: "a=a", knowledge: AfterUnknown, allowed: true, deleted: "argocd/a?"},
		"clusters: a new entry":                {generators: tenantsEachSite, live: "b", before: "b=b", after: "a=a b=b"},
		"clusters: a changed value":            {generators: tenantsEachSite, live: "a", before: "a=a/1", after: "a=a/2"},
		"clusters: a changed name":             {generators: tenantsEachSite, live: "a", before: "a=a", after: "a=c", refusal: "cannot evaluate"},
		"clusters: a changed name, allowed":    {generators: tenantsEachSite, live: "a", before: "a=a b=b", after: "a=c b=b", allowed: true, deleted: "argocd/a?"},
		"clusters: another's name, allowed":    {generators: tenantsEachSite, live: "a b", before: "a=a b=b", after: "a=b b=b", allowed: true, refusal: "same name"},
		"clusters: a removed key":              {generators: tenantsEachSite, live: "a", before: "a=a", refusal: needsAllowance},
		"clusters: a removed key, allowed":     {generators: tenantsEachSite, live: "a", before: "a=a", allowed: true, deleted: "argocd/a?"},
		"clusters: a hook reads the key":       {generators: tenantsEachSite, live: "a+", before: "a=a", allowed: true, refusal: "has delete hooks"},
		"clusters: a lost object, allowed":     {generators: tenantsEachSite, live: "b", before: lostObject, after: "a=a", allowed: true, refusal: refill},
		"clusters beside the files":            {generators: "{clusters: {}}, " + tenantFiles, live: "a site", before: "a=a", allowed: true, deleted: "argocd/a"},
		"a list gives the name too":            {generators: "{list: {elements: [{name: a, host: h}]}}, " + tenantFiles, live: "a", before: "a=a"},
		"unlisted Applications, a value":       {unlisted: true, before: "a=a/1", after: "a=a/2"},
		"unlisted Applications, a removed key": {unlisted: true, before: "a=a", refusal: "cannot be listed"},
	} {
		t.Run(name, func(t *testing.T) {
			survey := tenantsSurvey(t, c.generators, "syncPolicy: {applicationsSync: '"+c.policy+"'}", c.live)
			if c.unlisted {
				survey.AppsErr = kube.ErrForbidden
			}
			change := Change{ID: tenantsID, Before: tenantsObject(c.before), After: tenantsObject(c.after), Knowledge: c.knowledge}
			deleted, err := p.CheckDeletions(t.Context(), survey, change, DeletionAllowance{c.allowed, []string{"a.yaml"}})
			if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) || errors.Is(err, ErrDeletionUndecided) != c.undecided {
				t.Fatalf("got %v, want %q with undecided %t", err, c.refusal, c.undecided)
			}
			got := appKeys(deleted.Certain)
			if len(deleted.Possible) > 0 {
				got += appKeys(deleted.Possible) + "?"
			}
			if err == nil && got != c.deleted {
				t.Errorf("got %q, want %q", got, c.deleted)
			}
		})
	}
}

func TestGenerations(t *testing.T) {
	p := setPreviewer(t)
	for name, c := range map[string]struct{ generators, more, before, after, want string }{
		"added, changed and deleted": {before: "a=a b=b/1 same=same", after: "b=b/2 c=c same=same", want: "-a b:1>2 +c"},
		"under create-only":          {more: "syncPolicy: {applicationsSync: create-only}", before: "a=a b=b/1", after: "b=b/2 c=c", want: "+c"},
		"a broken entry":             {before: "a=a", after: "a= b=b", want: "broken: the key a.yaml"},
		"beside a broken entry":      {before: "a=", after: "a= b=b", want: "still broken: the key a.yaml"},
		"a field of the wrong type":  {more: "templatePatch: 'spec: {source: {path: {{ .host }}}}'", after: "a=a/1", want: "broken: the key a.yaml"},
		"clusters":                   {generators: tenantsEachSite, before: "a=a", want: "unknown: helmbridge cannot evaluate a matrix"},
		"clusters beside the files":  {generators: "{clusters: {}}, " + tenantFiles, before: "a=a", want: "-a"},
		"a template without end": {
			more: `templatePatch: '{{ $d := dict }}{{ set $d "d" $d }}'`, after: "a=a", want: "unknown: helmbridge cannot evaluate its templates",
		},
	} {
		t.Run(name, func(t *testing.T) {
			change := Change{ID: tenantsID, Before: tenantsObject(c.before), After: tenantsObject(c.after)}
			g := testenv.Must(p.Generations(t.Context(), tenantsSurvey(t, c.generators, c.more, ""), []Change{change}))(t)[0]
			var words []string
			for _, app := range g.Apps {
				switch {
				case app.Old == nil:
					words = append(words, "+"+app.Next.Name)
				case app.Next == nil:
					words = append(words, "-"+app.Old.Name)
				default:
					words = append(words, fmt.Sprintf("%s:%s>%s", app.Next.Name, app.Old.Spec.Source.Path, app.Next.Spec.Source.Path))
				}
			}
			if g.WasBroken {
				words = append(words, "still")
			}
			for label, err := range map[string]error{"broken: ": g.Broken, "unknown: ": g.Unknown} {
				if err != nil {
					words = append(words, label+err.Error())
				}
			}
			if got := strings.Join(words, " "); got != c.want && (len(g.Apps) > 0 || !strings.HasPrefix(got, c.want)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
