package diff

import (
	"strings"
	"testing"
)

func TestImmutableFields(t *testing.T) {
	const claims = "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: VALUE}}}}]}"
	job := func(annotations string) string {
		return "{apiVersion: batch/v1, kind: Job, metadata: {name: a, annotations: {" + annotations + "}}, spec: {template: {spec: {hostname: VALUE}}}}"
	}
	for name, c := range map[string]struct{ manifest, want string }{
		"a StatefulSet's claims":    {manifest("StatefulSet", "a", claims), "spec.volumeClaimTemplates"},
		"a StatefulSet's replicas":  {manifest("StatefulSet", "a", "spec: {replicas: VALUE}"), ""},
		"a selector":                {manifest("Deployment", "a", "spec: {selector: {matchLabels: {a: VALUE, b: VALUE}}}"), "spec.selector"},
		"a Service's selector":      {manifest("Service", "a", "spec: {selector: {a: VALUE}}"), ""},
		"a claim's class":           {manifest("PersistentVolumeClaim", "a", "spec: {storageClassName: VALUE}"), "spec.storageClassName"},
		"a claim's size":            {manifest("PersistentVolumeClaim", "a", "spec: {resources: {requests: {storage: VALUE}}}"), ""},
		"a Pod's environment":       {manifest("Pod", "a", "spec: {containers: [{name: private, env: [{name: A, value: VALUE}]}]}"), "spec.containers[].env"},
		"a Pod's image":             {manifest("Pod", "a", "spec: {containers: [{name: a, image: VALUE}]}"), ""},
		"a sealed ConfigMap":        {manifest("ConfigMap", "a", "immutable: true\ndata: {a: VALUE}"), "data"},
		"a ConfigMap":               {manifest("ConfigMap", "a", "data: {a: VALUE}"), ""},
		"a Job":                     {job(""), "spec.template"},
		"a hook":                    {job("helm.sh/hook: pre-upgrade"), ""},
		"a Job that is forced":      {job("argocd.argoproj.io/sync-options: 'Replace=true,Force=true'"), ""},
		"a kind of another project": {strings.Replace(manifest("StatefulSet", "a", claims), "apps/", "apps.kruise.io/", 1), ""},
	} {
		for _, detailed := range []bool{false, true} {
			old, next := []string{strings.ReplaceAll(c.manifest, "VALUE", "one")}, []string{strings.ReplaceAll(c.manifest, "VALUE", "two")}
			changes := Compare(Renders{Old: old, OldAgain: old, New: next, NewAgain: next, Detailed: detailed}, neverClusterScoped)
			if got := strings.Join(changes[0].Immutable(), ", "); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}
