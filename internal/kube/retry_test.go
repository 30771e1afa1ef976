package kube

import (
	"fmt"
	"path/filepath"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	cluster := testenv.SharedCluster(t)
	namespace := cluster.Namespace(t)
	token := cluster.Account(t, namespace, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"create", "patch"}})
	const script = `test -e "$USED" || TOKEN=expired; touch "$USED"
		printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$TOKEN"`
	for renewed, want := range map[string]string{token: "<nil>", "wrong": "rejected the credentials"} {
		client := New(Config{Host: cluster.Config.Host, CACerts: string(cluster.Config.CAData), Exec: &Exec{
			APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{"-c", script},
			Env: map[string]string{"TOKEN": renewed, "USED": filepath.Join(t.TempDir(), "used")},
		}})
		_, err := client.Create(t.Context(), &Object{ID: ID{ConfigMap, namespace, "a"}})
		testenv.Contains(t, fmt.Sprint(err), want)
	}
}
