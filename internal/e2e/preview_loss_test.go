package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// forbidding refuses the requests whose path has part.
func forbidding(part string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, part) {
				r.Header.Set("Impersonate-User", "nobody")
			}
			next.ServeHTTP(w, r)
		})
	}
}

func TestPlanWarnsOfWhatIsStillUsed(t *testing.T) {
	p := newPreviewStage(t, "")
	published := sharedWithShop("infra", `{ logLevel = "debug" }`)
	p.Apply(published)
	p.addApp("needs", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	p.addApp("optional", "shop", p.bySidecar(p.chart(), "{configMap: {name: infra}, optional: true}"))
	p.addApp("ignores", "shop", byGit(p.chart(), "infra", "valueFiles: [$infra/*.yaml], ignoreMissingValueFiles: true"))
	p.addApp("stranger", "other", p.bySidecar(p.chart(), "configMap: {name: infra}"))

	deleted := []string{"Warning: ConfigMap NS/infra will be deleted, but is still used by 3 Applications", `
		NS/optional goes on without it, through optional, and deploys without those values
		NS/ignores stops rendering: ignoreMissingValueFiles forgives a missing file, but not a missing repository
		NS/needs stops rendering without it`}
	testenv.Contains(t, p.plan(""), deleted...)
	testenv.Contains(t, p.plan(strings.Replace(published, `name = "infra"`, `name = "renamed"`, 1)), deleted...)
	revoked := strings.Replace(published, `["shop"]`, `["other"]`, 1)
	testenv.Contains(t, p.plan(revoked), "Warning: ConfigMap NS/infra loses a grant, but is still used by 3 Applications",
		"NS/optional stops rendering: optional forgives a missing object, but not a missing grant")
	testenv.Contains(t, p.plan(strings.Replace(published, "values =", "key = \"values.yml\"\n values =", 1)),
		"Warning: ConfigMap NS/infra loses a key that is used by 3 Applications",
		"NS/ignores goes on without the key values.yaml, through ignoreMissingValueFiles", "NS/needs stops rendering without the key values.yaml")
	lacksAll(t, p.plan(strings.Replace(published, `["shop"]`, `["*"]`, 1)), "Warning")
	if requests := p.repo.Requests(""); requests != 0 {
		t.Errorf("without a preview, %d requests went to the chart repository", requests)
	}

	p.argoCD(`preview = "enforce"`)
	testenv.Contains(t, p.plan(""), "Warning: Deleting ConfigMap NS/infra changes 3 of 3 Applications", "NS/optional ~ Deployment prod/optional")
	testenv.Contains(t, p.refused("plan", revoked), "Error: ConfigMap NS/infra loses a grant", `is not granted to the project "shop"`)

	for _, blind := range []func(http.Handler) http.Handler{testenv.WithoutArgoCD, forbidding("/argoproj.io/")} {
		p.through("", blind)
		lacksAll(t, p.plan(""), "Warning")
	}
}
