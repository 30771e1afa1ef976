//go:build pods

package pods

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// useTheManualsRoles gives Terraform and the command line an account with the manual's permissions, with or without the optional ones.
func (s *scenario) useTheManualsRoles(optional bool) {
	s.Submit(s.t, s.name, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: terraform}}")
	manual := testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), "examples/permissions/terraform.yaml")))(s.t)
	for _, role := range testenv.Manifests(s.t, string(manual)) {
		namespace := role.GetNamespace()
		if namespace != "helm-values" && namespace != "argocd" {
			if !optional {
				continue
			}
			namespace = s.name
		}
		role.SetName(s.name)
		s.Submit(s.t, namespace, string(testenv.Must(role.MarshalJSON())(s.t)))
		s.Submit(s.t, namespace, fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: terraform, namespace: %[1]s}]}`, s.name))
	}
	accounts := s.Client.CoreV1().ServiceAccounts(s.name)
	request := testenv.Must(accounts.CreateToken(s.t.Context(), "terraform", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(s.t)
	s.kubeconfig = s.KubeconfigFor(s.t, request.Status.Token)
}

func (s *scenario) noPermissions() {
	s.useTheManualsRoles(false)
	s.begin("deployment")
	s.argoCDDecides("this account may not get deployments.apps")
}

// anotherCluster reaches this cluster by another address, which neither Argo CD nor helmbridge can tell from another cluster's.
func (s *scenario) anotherCluster() {
	const address = "https://kubernetes.default:443"
	token := s.Account(s.t, s.name, rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}})
	config := testenv.Must(json.Marshal(map[string]any{"bearerToken": token, "tlsClientConfig": map[string][]byte{"caData": s.Config.CAData}}))(s.t)
	s.Submit(s.t, "argocd", fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %[1]s, labels: {argocd.argoproj.io/secret-type: cluster}},
  stringData: {name: %[1]s, server: %q, namespaces: %[1]s, config: %[3]q}}`, s.name, address, config))
	s.t.Cleanup(func() {
		_ = s.Client.CoreV1().Secrets("argocd").Delete(context.Background(), s.name, metav1.DeleteOptions{})
	})
	s.apply(`round = "first"`)
	s.Submit(s.t, "", strings.Replace(s.application("deployment", s.gitSources("deployment")), "https://kubernetes.default.svc", address, 1))
	s.awaitHealth("Healthy", "deployment")
	s.argoCDDecides("they are in another cluster")
}

// argoCDDecides checks that the verdicts are true where the workloads cannot be seen, and say why they cannot.
func (s *scenario) argoCDDecides(why string) {
	s.bothSay(s.apply(`round = "second"`, untilHealthy), verdict.Deployed, "deployment")
	s.runsNow("second", "deployment")

	s.argocd = "timeout = 60"
	output := s.applyFails(`round = "bad", missingImage = true`, untilHealthy)
	s.says(output, "look at Deployment "+s.name+"/deployment", why)
	s.bothSay(output, verdict.Progressing, "deployment")

	output = s.applyFails(`round = "hook", hook = "echo CANARY-log; exit 3"`, untilHealthy)
	s.says(output, "hook Job "+s.name+"/deployment-migrate (BackoffLimitExceeded)")
	s.bothSay(output, verdict.Failed, "deployment")
}
