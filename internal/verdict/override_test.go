package verdict

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// configMaps holds the data of granted ConfigMaps by name.
type configMaps map[string]map[string][]byte

func (c configMaps) Get(_ context.Context, id kube.ID) (*kube.Object, error) {
	if c[id.Name] == nil {
		return nil, kube.ErrNotFound
	}
	return &kube.Object{ID: id, Data: c[id.Name], Annotations: map[string]string{argocd.ProjectsAnnotation: "default"}}, nil
}

func TestTheOrderOfValueFilesDecides(t *testing.T) {
	scope := argocd.Scope{Namespace: "argocd", ValuesNamespace: "values", ServerURL: "http://helmbridge"}
	objects := configMaps{
		"base": {"values.yaml": []byte("host: base")},
		"prod": {"values.yaml": []byte("host: prod"), "z.yaml": []byte("host: z")},
	}
	const refs = "{repoURL: 'http://helmbridge/default/prod.git', ref: prod}, {repoURL: 'http://helmbridge/default/base.git', ref: base}, " +
		"{repoURL: 'http://helmbridge/default/gone.git', ref: gone}, {repoURL: 'https://git.example/a.git', ref: git}"
	for name, c := range map[string]struct{ files, changed, winner string }{
		"the last file wins, though its source is first":  {"$base/values.yaml, $prod/values.yaml", "prod", ""},
		"the first file loses, though its source is last": {"$base/values.yaml, $prod/values.yaml", "base", "helm.valueFiles[1]: file $prod/values.yaml"},
		"two keys of one object surround another":         {"$prod/values.yaml, $base/values.yaml, $prod/z.yaml", "base", "helm.valueFiles[2]: file $prod/z.yaml"},
		"a repeated file counts at its first place":       {"$base/values.yaml, $prod/values.yaml, $base/values.yaml", "prod", ""},
		"a named file leaves its place in a pattern":      {"$prod/*.yaml, $prod/values.yaml", "prod", ""},
		"what would be fetched is skipped": {
			"$base/values.yaml, own.yaml, $git/*.yaml, $gone/values.yaml, 'https://example.invalid/a', 's3://a/b', 'secrets://a', $prod/values.yaml",
			"base", "helm.valueFiles[7]: file $prod/values.yaml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			app := &argocd.Application{}
			testenv.Check(t, yaml.Unmarshal(fmt.Appendf(nil, "spec: {sources: [%s, {chart: a, helm: {valueFiles: [%s]}}]}", refs, c.files), app))
			id := kube.ID{Kind: kube.ConfigMap, Namespace: "values", Name: c.changed}
			change := Change{ID: id, Object: testenv.Must(objects.Get(t.Context(), id))(t), Paths: map[string][]values.Path{"values.yaml": {{values.Key("host")}}}}
			var own []argocd.Reference
			for _, r := range scope.References(app) {
				if r.ID == id {
					own = append(own, r)
				}
			}
			var winners []string
			for _, o := range change.overrides(own, func(i int) *values.Stack {
				return reposerver.ValuesWithoutFetching(t.Context(), scope, objects, app, i)
			}) {
				winners = append(winners, o.Winner)
			}
			if got := strings.Join(winners, ", "); got != c.winner {
				t.Errorf("the winner is %q, want %q", got, c.winner)
			}
		})
	}
}
