package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestCanaryServer(t *testing.T) {
	w := newWatch(t)
	s := newServed(t, w.cluster, w.namespace, "watchSecrets: true")
	w.configure(fmt.Sprintf("argocd = { namespace = %q, values_server = true }", s.argocd))
	s.start()
	s.put("ungranted", canary+"ungranted", "")
	s.put("foreign", canary+"foreign", "blog")
	s.putSecret("twin", "pw: "+password+"\n")
	s.put("twin", "public", "shop")
	s.addApp("shop", s.gitSources("twin"))
	w.apply(`
		resource "helmbridge_secret" "login" {
		  name            = "login"
		  argocd_projects = ["*"]
		  values_wo       = { pw = var.password }
		}`)

	for _, repository := range []string{"shop/login", "shop/ungranted", "shop/foreign", "blog/foreign", "blog/login", "shop/" + protocol.ServerName} {
		status, body := s.Get(t.Context(), "/"+repository+".git/info/refs?service=git-upload-pack")
		w.search(repository, []byte(body))
		if status != http.StatusNotFound {
			t.Errorf("%s gave %d", repository, status)
		}
	}
	clone := w.Dir + "/clone"
	w.sweep(testenv.Must(s.Clone(t.Context(), "shop", "twin", clone))(t))
	for _, path := range []string{"/metrics", "/readyz", "/healthz", "/"} {
		_, body := s.Get(t.Context(), path)
		w.search(path, []byte(body))
	}
	record := testenv.Must(json.Marshal(s.record()))(t)
	w.search("the record", record)
	leases := testenv.Must(w.cluster.Client.CoordinationV1().Leases(w.namespace).List(t.Context(), metav1.ListOptions{}))(t)
	w.search("the Lease", testenv.Must(json.Marshal(leases))(t))
	w.search("the Application", testenv.Must(s.apps.Get("shop").MarshalJSON())(t))

	// Argo CD's messages can quote a value, whether the render or the download of the chart has failed.
	s.apps.Compare(func(*unstructured.Unstructured) string { return testenv.StatusBroken(password) })
	s.put("twin", "next", "shop")
	testenv.Eventually(t, "the server has seen the error", func() bool { return strings.Contains(s.Log(), "an Application does not render") })
	s.putSecret("twin", "pw: "+password+"\n"+canary+"key: 1\n")
	s.awaitRevision(kube.Secret, "twin", 2, "changed|kubectl||values.yaml")
	s.awaitEvent("login", "(as helmbridge claims); values.yaml")
	s.awaitEvent("twin", "DeliveryFailed")
	w.search("the Events", []byte(fmt.Sprint(s.events("twin"), s.events("login"))))
	for _, name := range []string{"twin", "login"} {
		for _, r := range s.revisions(kube.Secret, name) {
			w.search("the history", fmt.Appendf(nil, "%+v %s", r, r.Data))
			if keys := fmt.Sprint(r.Data); keys != "map[values.yaml:[]]" || r.Commit != "" {
				t.Errorf("the history of %s has %s and the commit %q", name, keys, r.Commit)
			}
		}
		w.search("the history command", []byte(testenv.Must(s.history(w.cluster.Kubeconfig, "secret/"+name, "--diff", "-o", "json"))(t)))
	}
	w.search("the log", []byte(s.Log()))
	for place, context := range w.found {
		t.Errorf("a secret is in %s:\n%s", place, context)
	}
	if strings.Contains(s.Log(), testenv.ServerPassword) {
		t.Error("the login is in the log")
	}
}
