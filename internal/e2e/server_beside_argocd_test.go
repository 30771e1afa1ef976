package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/realcharts"
)

// serverChartIn renders the chart as Helm would install it into a namespace, with what it can look up there.
func serverChartIn(t *testing.T, cluster *testenv.Cluster, namespace, values string) string {
	t.Helper()
	args := []string{"template", "helmbridge", serverChart, "--dry-run=server", "--kube-version", "1.30.0", "--namespace", namespace, "--values", "-"}
	return testenv.Must(runHelm(cluster.Kubeconfig, values, args...))(t)
}

func objectsOfKind[T any](t *testing.T, manifests, kind string) (objects []T) {
	t.Helper()
	for _, m := range testenv.Manifests(t, manifests) {
		if m.GetKind() == kind {
			var object T
			testenv.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, &object))
			objects = append(objects, object)
		}
	}
	return objects
}

func selects(t *testing.T, selector *metav1.LabelSelector, pod map[string]string) bool {
	return testenv.Must(metav1.LabelSelectorAsSelector(selector))(t).Matches(labels.Set(pod))
}

// reach tells whether policies isolate a pod, and whether they let a client of the same namespace connect to some port of it.
func reach(t *testing.T, policies []networkingv1.NetworkPolicy, client, pod map[string]string) (isolated, admitted bool) {
	for _, policy := range policies {
		if !slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeIngress) || !selects(t, &policy.Spec.PodSelector, pod) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			admitted = admitted || slices.ContainsFunc(rule.From, func(peer networkingv1.NetworkPolicyPeer) bool { return selects(t, peer.PodSelector, client) })
		}
	}
	return isolated, admitted || !isolated
}

// checkPolicies creates Argo CD's policies. With the chart's added, the server must reach Redis, and no pod may be newly isolated.
func checkPolicies(t *testing.T, theirs []networkingv1.NetworkPolicy, pods []map[string]string) {
	t.Helper()
	cluster := testenv.SharedCluster(t)
	namespace := cluster.Namespace(t)
	create := func(policies []networkingv1.NetworkPolicy) {
		for _, policy := range policies {
			policy.Namespace = namespace
			testenv.Must(cluster.Client.NetworkingV1().NetworkPolicies(namespace).Create(t.Context(), &policy, metav1.CreateOptions{}))(t)
		}
	}
	create(theirs)
	manifests := serverChartIn(t, cluster, namespace, "{sidecar: {enabled: true}, login: {password: fixed}}")
	ours := objectsOfKind[networkingv1.NetworkPolicy](t, manifests, "NetworkPolicy")
	server := objectOfKind[appsv1.Deployment](t, manifests).Spec.Template.Labels
	for _, pod := range pods {
		name := pod["app.kubernetes.io/name"]
		before, _ := reach(t, theirs, server, pod)
		after, admitted := reach(t, slices.Concat(theirs, ours), server, pod)
		if after != before || !admitted && (name == "argocd-redis" || name == "argocd-redis-ha-haproxy") {
			t.Errorf("%v: isolated before: %t, and after: %t; the server is admitted: %t", pod, before, after, admitted)
		}
	}
	create(ours)
	if serverChartIn(t, cluster, namespace, "{sidecar: {enabled: true}, login: {password: fixed}}") != manifests {
		t.Error("an upgrade takes the chart's own policies for somebody else's")
	}
}

func TestServerChartIsolatesNothingThatWasOpen(t *testing.T) {
	t.Parallel()
	pods := []map[string]string{
		{"app.kubernetes.io/name": "argocd-redis", "tier": "cache"}, {"app.kubernetes.io/name": "argocd-redis-ha-haproxy"}, {"app.kubernetes.io/name": "other"},
	}
	for name, spec := range map[string]string{
		"Redis's own policy": "{podSelector: {matchLabels: {app.kubernetes.io/name: argocd-redis}}, policyTypes: [Ingress]}",
		"by another label":   "{podSelector: {matchExpressions: [{key: tier, operator: Exists}]}, policyTypes: [Ingress]}",
		"all is denied":      "{podSelector: {}, policyTypes: [Ingress]}",
		"egress alone":       "{podSelector: {}, policyTypes: [Egress]}",
		"another pod's":      "{podSelector: {matchLabels: {app.kubernetes.io/name: other}}, policyTypes: [Ingress]}",
	} {
		t.Run(name, func(t *testing.T) {
			policy := "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: theirs}, spec: " + spec + "}"
			checkPolicies(t, objectsOfKind[networkingv1.NetworkPolicy](t, policy, "NetworkPolicy"), pods)
		})
	}
}

func TestServerChartBesideTheArgoCDChart(t *testing.T) {
	testenv.NeedsTools(t)
	t.Parallel()
	charts, _ := realcharts.Find()
	named := func(name string) int {
		return slices.IndexFunc(charts, func(dir string) bool { return filepath.Base(dir) == name })
	}
	if named("argo-cd") < 0 {
		t.Skip(realcharts.Env + " lacks the chart argo-cd")
	}
	chart := filepath.Join(t.TempDir(), "argo-cd")
	testenv.Check(t, charts.Stage(charts[named("argo-cd")], chart))
	const external = "redis: {enabled: false}\nexternalRedis: {host: redis.example, username: argocd, "
	for name, c := range map[string]struct{ theirs, ours string }{
		"default":               {},
		"no policies":           {theirs: "global: {networkPolicy: {create: false}}"},
		"redis-ha":              {theirs: "redis-ha: {enabled: true}"},
		"externalRedis":         {theirs: external + "password: example}"},
		"its Secret is another": {theirs: external + "existingSecret: mine}", ours: "redisSecret: mine"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "redis-ha" && named(name) < 0 {
				t.Skip(realcharts.Env + " lacks the chart redis-ha")
			}
			theirs := testenv.Must(runHelm("", c.theirs, "template", "argocd", chart, "--namespace", "argocd", "--kube-version", "1.34.0", "--values", "-"))(t)
			ours := testenv.Must(templateServerChart("sidecar: {enabled: true, " + c.ours + "}"))(t)
			var pods []map[string]string
			var repoServer corev1.PodTemplateSpec
			for _, d := range slices.Concat(objectsOfKind[appsv1.Deployment](t, theirs, "Deployment"), objectsOfKind[appsv1.Deployment](t, theirs, "StatefulSet")) {
				pods = append(pods, d.Spec.Template.Labels)
				if d.Name == "argocd-repo-server" {
					repoServer = d.Spec.Template
				}
			}
			checkPolicies(t, objectsOfKind[networkingv1.NetworkPolicy](t, theirs, "NetworkPolicy"), pods)
			server := objectOfKind[appsv1.Deployment](t, ours).Spec.Template
			if _, admitted := reach(t, objectsOfKind[networkingv1.NetworkPolicy](t, ours, "NetworkPolicy"), repoServer.Labels, server.Labels); !admitted {
				t.Error("the repo-server cannot fetch from the server")
			}
			for _, variable := range []string{"REDIS_USERNAME", "REDIS_PASSWORD"} {
				env := repoServer.Spec.Containers[0].Env
				source := env[slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == variable })].ValueFrom.SecretKeyRef
				if !slices.ContainsFunc(server.Spec.Volumes, func(v corev1.Volume) bool {
					return v.Secret.SecretName == source.Name && slices.ContainsFunc(v.Secret.Items, func(item corev1.KeyToPath) bool { return item.Key == source.Key })
				}) {
					t.Errorf("the server does not mount %s of the Secret %s", source.Key, source.Name)
				}
			}
		})
	}
}

func TestServerFollowsArgoCDsNamespaces(t *testing.T) {
	s := startServed(t, "")
	team := s.cluster.Namespace(t)
	const lookahead = "/^(?!kube-).*/"
	announces := func(unwatched ...string) {
		t.Helper()
		testenv.Eventually(t, fmt.Sprint("the server says that it cannot see ", unwatched), func() bool {
			server, err := protocol.ReadServer(t.Context(), kubeClient(s.cluster), s.values)
			return err == nil && slices.Equal(server.UnwatchedNamespaces, unwatched)
		})
	}
	s.cluster.Submit(t, s.argocd, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {application.namespaces: %q}}",
		s.argocd+", "+team+"*, not-yet,,"+lookahead))
	announces(team+"*", "not-yet", lookahead)
	s.addApp("near", s.gitSources("first"))
	s.put("first", "1", "shop")
	awaitRefresh(t, s.apps, "near")

	// An upgrade of the chart grants those namespaces, and the server notices that without a restart.
	if strings.Contains(serverChartIn(t, s.cluster, s.argocd, "followArgoCDNamespaces: false"), "ClusterRole") {
		t.Error("the ClusterRole cannot be left out")
	}
	t.Cleanup(func() { removeClusterRole(s.cluster, "helmbridge-server-"+s.argocd) })
	for document := range strings.SplitSeq(serverChartIn(t, s.cluster, s.argocd, ""), "\n---\n") {
		if strings.Contains(document, "\nkind: ClusterRole") {
			s.cluster.Submit(t, "", document)
		}
	}
	announces(lookahead)
	s.cluster.Submit(t, team, fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: far}, spec: {project: shop, %s}}",
		s.gitSources("second")))
	s.put("second", "1", "shop")
	awaitRefresh(t, s.cluster.Applications(t, team), "far")
}

func TestServerServesGitWhateverIsWrongWithRedis(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	absent := filepath.Join(t.TempDir(), "absent")
	for cause, flags := range map[string]string{
		"connection refused":         "",
		"the certificates for Redis": "--redis-use-tls, --redis-ca-certificate=" + absent,
		"the password file":          "--sentinel-password-file=" + absent,
	} {
		t.Run(cause, func(t *testing.T) {
			// The Secret of Redis is missing too.
			s := newServed(t, cluster, cluster.Namespace(t), "sidecar: {enabled: true}\nextraArgs: ["+flags+"]")
			cluster.Submit(t, s.argocd, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, "+
				"data: {redis.server: '127.0.0.1:%d', redis.db: ''}}", testenv.Must(testenv.FreePorts(1))(t)[0]))
			s.start()
			s.addApp("shop", s.gitSources("infra"))
			commit := s.put("infra", "1", "shop")
			awaitRefresh(t, s.apps, "shop")
			if head := s.Head(t.Context(), "shop", "infra"); head != commit {
				t.Errorf("it serves %q", head)
			}
			testenv.Eventually(t, "the log names the fault", func() bool { return strings.Contains(s.Log(), cause) })
		})
	}
}
