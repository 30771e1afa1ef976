package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestTheBlockBeatsTheEnvironment(t *testing.T) {
	s := newStage(t)
	spoke := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the environment's cluster was reached") }))
	defer spoke.Close()
	s.Env = append(s.Env, "KUBE_HOST="+spoke.URL, "KUBE_TOKEN=spoke")
	s.configure(fmt.Sprintf("kubernetes = { config_path = %q }", s.cluster.Kubeconfig))
	lacksAll(t, s.Apply(`resource "helmbridge_config_map" "c" {
		  name = "c"
		  data = { a = "1" }
		}`), "Warning")
	testenv.Contains(t, s.configMap("c").Data["a"], "1")

	s.Env = append(s.Env, "KUBE_CTX=spoke")
	s.Converged()
	s.configure(fmt.Sprintf("kubernetes = { host = %q, insecure = true }", s.cluster.Config.Host))
	testenv.Contains(t, s.Fails("plan"), "system:anonymous")
}
