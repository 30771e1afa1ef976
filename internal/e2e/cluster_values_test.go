package e2e

import (
	"fmt"
	"regexp"
	"testing"
)

func TestClusterValuesOnASecretOfTheKubernetesProvider(t *testing.T) {
	s := newStage(t)
	config := func(lifecycle string) string {
		return fmt.Sprintf(`resource "kubernetes_secret_v1" "prod" {
			  metadata {
			    name      = "prod"
			    namespace = %[1]q
			    labels    = { "argocd.argoproj.io/secret-type" = "cluster" }
			  }
			  %[2]s
			}
			resource "helmbridge_cluster_values" "shop" {
			  namespace = %[1]q
			  cluster   = kubernetes_secret_v1.prod.metadata[0].name
			  name      = "shop"
			  values    = { a = 1 }
			}`, s.namespace, lifecycle)
	}
	s.Write("main.tf", config(""))
	s.OK("init")
	lacksAll(t, s.Apply(config("")), "Warning")
	s.Apply(config(""))
	output := s.OK("plan")
	advice := regexp.MustCompile(`lifecycle \{.*\}`).FindString(output)
	if advice == "" {
		t.Fatalf("no line to add in:\n%s", output)
	}
	s.Apply(config(advice))
	lacksAll(t, s.OK("plan", "-detailed-exitcode"), "Warning")
}
