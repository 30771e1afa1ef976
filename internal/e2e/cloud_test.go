package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// Terraform Cloud plans on one bare machine and applies on another, with new credentials.
func TestRunShapedLikeTerraformCloud(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	namespace := cluster.Namespace(t)
	var repoToken atomic.Value
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{TLS: true, Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, token, _ := r.BasicAuth(); token != repoToken.Load() {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		})
	}}, demoChart))(t)
	defer repo.Close()

	config := fmt.Sprintf(`
		variable "kube_token" { ephemeral = true }
		variable "repo_token" { ephemeral = true }
		variable "age_key" { ephemeral = true }
		provider "helmbridge" {
		  kubernetes       = { host = %q, cluster_ca_certificate = %q, token = var.kube_token }
		  repositories     = [{ url = %q, ca_certificate = %q, username = "u", password = var.repo_token }]
		  sops             = { age_key = var.age_key }
		  values_namespace = %q
		}
		resource "helmbridge_config_map" "c" {
		  name   = "c"
		  values = { image = "shop:1", database = { password = "x" } }
		}
		resource "helmbridge_secret" "s" {
		  name           = "s"
		  values_sources = [{ file = "secrets://${path.module}/secrets.yaml" }]
		}
		data "helmbridge_template" "t" {
		  name           = "t"
		  repository     = %[3]q
		  chart          = "shop"
		  values_sources = [helmbridge_config_map.c.ref]
		}
		output "manifest" { value = nonsensitive(data.helmbridge_template.t.manifest) }`,
		cluster.Config.Host, cluster.Config.CAData, repo.URL, repo.CA, namespace)

	var tokens []string
	machine := func(verbs ...string) *testenv.Project {
		p := testenv.NewProject(t)
		p.Write("main.tf", config)
		p.Write("secrets.yaml", testenv.ReadEncrypted(t, "age.yaml"))
		kubeToken := cluster.Account(t, namespace, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps", "secrets"}, Verbs: verbs})
		token := testenv.RandomName()
		repoToken.Store(token)
		tokens = append(tokens, kubeToken, token)
		// File modes do not stop root, but nobody can make a folder where a file is.
		testenv.WriteFiles(t, p.Home, map[string]string{".cache": "", "Library": ""})
		testenv.Check(t, os.Chmod(p.Home, 0o500))
		t.Cleanup(func() { _ = os.Chmod(p.Home, 0o700) })
		p.Env = append(p.Env, "PATH=", "TF_VAR_kube_token="+kubeToken, "TF_VAR_repo_token="+token, "TF_VAR_age_key="+testenv.ReadEncrypted(t, "age1.key"))
		return p
	}
	carry := func(name string, from, to *testenv.Project) string {
		content := string(testenv.Must(os.ReadFile(filepath.Join(from.Dir, name)))(t))
		to.Write(name, content)
		return content
	}

	planner := machine("get")
	planner.OK("plan", "-out", "saved")
	applier := machine("get", "create", "patch")
	carry("saved", planner, applier)
	applier.OK("apply", "saved")
	testenv.Contains(t, applier.OK("output", "-raw", "manifest"), "image: shop:1")
	s := &stage{cluster: cluster, t: t, namespace: namespace}
	testenv.Contains(t, string(s.secret("s").Data["values.yaml"]), "CANARY-sops-7f3a9c")

	next := machine("get")
	state := carry("terraform.tfstate", applier, next)
	next.Converged()
	for _, token := range tokens {
		if strings.Contains(state, token) {
			t.Error("a token is in the state")
		}
	}
}
