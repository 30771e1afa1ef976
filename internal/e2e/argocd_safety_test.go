//go:build argocd

package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDSafety checks that faults cause no leak, no sync that nobody asked for, and no old value.
func TestArgoCDSafety(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"quoted-password", (*argoScenario).quotedPassword},
		{"hotfix", (*argoScenario).hotfixStays},
		{"writes-without-a-server", (*argoScenario).writesWithoutServer},
		{"redis-goes-back", (*argoScenario).redisGoesBack},
		{"redis-away", (*argoScenario).redisAway},
		{"two-leaders", (*argoScenario).twoLeaders},
		{"stuck-sync", (*argoScenario).stuckSync},
		{"new-destination", (*argoScenario).newDestination},
		{"path-beside-ref", (*argoScenario).pathBesideRef},
		{"unreadable-set", (*argoScenario).unreadableSet},
		{"excluded", (*argoScenario).excluded},
	})
}

// withTemplate is the start of a source for the test's chart in Git, with one more template.
func (s *argoScenario) withTemplate(template string) string {
	return fmt.Sprintf("repoURL: %q, path: charts/app", gitRepository(s.t, map[string]string{"charts/app/templates/more.yaml": template}))
}

const quotingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: quoting}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [secrets], resourceNames: [quoted]}]}
  validations: [{expression: "false", messageExpression: "'it had ' + oldObject.data['values.yaml']"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: quoting}
spec: {policyName: quoting, validationActions: [Deny]}`

// quotedPassword changes a Job's template, which the API server refuses with the whole of it, and a Pod, which it refuses with a diff.
func (s *argoScenario) quotedPassword() {
	const pod = "{restartPolicy: Never, containers: [{name: a, image: a, env: [{name: PASSWORD, value: {{ .Values.tag }} }]}]}"
	s.Submit(s.t, "default", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
	chart := s.withTemplate("{apiVersion: batch/v1, kind: Job, metadata: {name: quoted}, spec: {template: {spec: " + pod + "}}}\n---\n" +
		"{apiVersion: v1, kind: Pod, metadata: {name: quoted}, spec: " + pod + "}")
	s.terraform.Apply(rotated("quoted", "CANARY-first"))
	source := "source: " + pluginSource(chart, "- secret: {name: quoted}", "")
	s.Submit(s.t, "", argoApplication("quoted", argoSpec("default", source, "{automated: {}, retry: {limit: 0}}")))
	s.has("CANARY-first", "quoted")

	shown := s.applyFails(rotated("quoted", "CANARY-second", untilSynced))
	testenv.Contains(s.t, shown, "argocd/quoted: failed",
		"Job default/quoted: spec.template: Invalid value; field is immutable", "Pod default/quoted: spec: Forbidden")
	testenv.Contains(s.t, fmt.Sprint(testenv.Field(s.apps.Get("quoted"), "status.operationState")), "CANARY-first", "CANARY-second")
	status, err := s.helmbridge("status", "-o", "json")
	testenv.Contains(s.t, status, "field is immutable")

	s.Submit(s.t, "", quotingPolicy)
	secrets := s.Client.CoreV1().Secrets("helm-values")
	live := testenv.Must(secrets.Get(s.t.Context(), "quoted", metav1.GetOptions{}))(s.t)
	stored := base64.StdEncoding.EncodeToString(live.Data["values.yaml"])
	testenv.Eventually(s.t, "the policy quotes the Secret", func() bool {
		_, err := secrets.Update(s.t.Context(), live, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		return strings.Contains(fmt.Sprint(err), stored)
	})
	refusal := s.applyFails(rotated("quoted", "CANARY-third"))
	testenv.Contains(s.t, refusal, "ValidatingAdmissionPolicy 'quoting'")
	events := testenv.Must(s.Client.CoreV1().Events("helm-values").List(s.t.Context(), metav1.ListOptions{}))(s.t)
	lacksAll(s.t, fmt.Sprint(shown, status, err, refusal, events, s.server.Log(), s.record()), "CANARY", stored)
}

// hotfix edits the workloads of some Applications, and returns the check that none has been synced since.
func (s *argoScenario) hotfix(apps ...string) (stays func(after string)) {
	syncs := map[string]int64{}
	for _, app := range apps {
		patch := []byte(`{"data": {"tag": "hotfix"}}`)
		testenv.Must(s.Client.CoreV1().ConfigMaps("default").Patch(s.t.Context(), app, types.MergePatchType, patch, metav1.PatchOptions{}))(s.t)
		s.await(app, "shows its hotfix", func() bool { return s.is(app, "OutOfSync") })
		syncs[app] = s.syncs(app)
	}
	return func(after string) {
		s.t.Helper()
		for _, app := range apps {
			s.await(app, "renders", func() bool { return s.is(app, "OutOfSync") || s.is(app, "Synced") })
		}
		s.delivered()
		for _, app := range apps {
			if s.syncs(app) != syncs[app] || s.live(app).Data["tag"] != "hotfix" {
				s.t.Fatalf("%s was synced after %s", app, after)
			}
		}
	}
}

// showErrors asks for hard refreshes until each Application shows the outage.
func (s *argoScenario) showErrors(apps ...string) {
	for _, app := range apps {
		s.apps.Merge(app, "metadata: {annotations: {argocd.argoproj.io/refresh: hard}}")
	}
	for _, app := range apps {
		s.reports(app, "ComparisonError")
	}
}

func (s *argoScenario) hotfixStays() {
	config := func(tag, other string) string {
		return publishedValues("fixed", fmt.Sprintf("tag = %q", tag), untilSynced, fmt.Sprintf("data = { other = %q }", other))
	}
	s.terraform.Apply(config("1", "a"))
	apps := s.onBothRoutes("fixed")
	s.has("1", apps...)
	stays := s.hotfix(apps...)

	s.StopComponent(testenv.ArgoCDRepoServer)
	s.showErrors(apps...)
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDRepoServer))
	stays("an outage of the repo-server")

	testenv.Check(s.t, s.server.Terminate())
	s.showErrors(apps[0])
	s.restartServer()
	stays("an outage of the server")

	s.restartRedis(false)
	stays("a restart of Redis")

	s.warnsOnce(s.terraform.Apply(config("1", "b")), "no effect", "it reads none of the keys that changed")
	stays("a change of a key that it does not read")

	s.quietly(s.terraform.Apply(config("2", "b")))
	s.hasNow("2", apps...)
}

// label writes an object without changing its content.
func (s *argoScenario) label(resource, name string) {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {"random": %q}}}`, testenv.RandomName())
	objects := s.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace("helm-values")
	testenv.Must(objects.Patch(s.t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "kubectl-label"}))(s.t)
}

func (s *argoScenario) writesWithoutServer() {
	config := func(tag, other string) string {
		return rotated("absent", tag) + publishedValues("absent", fmt.Sprintf("tag = %q", tag), fmt.Sprintf("data = { other = %q }", other))
	}
	s.terraform.Apply(config("1", "a"))
	s.Submit(s.t, "", argoApplication("absent", argoSpec("default", "source: "+pluginSource(s.classicChart(), "- secret: {name: absent}", ""), syncAuto)))
	apps := append(s.onBothRoutes("absent"), "absent")
	s.has("1", apps...)
	s.delivered()
	stays := s.hotfix(apps...)
	stays("its hotfix")
	s.configure("timeout = 1")

	s.server.Kill()
	s.label("secrets", "absent")
	s.label("configmaps", "absent")
	s.restartServer()
	stays("a label while no server ran")

	testenv.Check(s.t, s.server.Terminate())
	s.terraform.Apply(config("1", "b"))
	s.restartServer()
	stays("a change of another key while no server ran")

	testenv.Check(s.t, s.server.Terminate())
	s.terraform.Apply(config("2", "b"))
	s.restartServer()
	s.has("2", apps...)
}

func (s *argoScenario) redisClient() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.Redis, Password: testenv.RedisPassword})
	s.t.Cleanup(func() { _ = client.Close() })
	return client
}

// restartRedis starts Redis empty, or from the snapshot that SAVE has made. It calls meanwhile while Redis is away.
func (s *argoScenario) restartRedis(fromSnapshot bool, meanwhile ...func()) {
	s.StopComponent(testenv.ArgoCDRedis)
	if !fromSnapshot {
		testenv.Check(s.t, os.RemoveAll(filepath.Join(filepath.Dir(s.LogFile(testenv.ArgoCDRedis)), "dump.rdb")))
	}
	for _, step := range meanwhile {
		step()
	}
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDRedis))
}

func (s *argoScenario) redisGoesBack() {
	s.terraform.Apply(rotated("restored", "old"))
	source := "source: " + pluginSource(s.classicChart(), "- secret: {name: restored}", "")
	s.Submit(s.t, "", argoApplication("restored", argoSpec("default", source, syncHeal)))
	s.has("old", "restored")
	s.delivered()
	client := s.redisClient()
	key := s.renders("restored")[0]
	old := client.Get(s.t.Context(), key).Val()
	testenv.Check(s.t, client.Save(s.t.Context()).Err())
	s.quietly(s.terraform.Apply(rotated("restored", "new", untilSynced)))

	// The second time, the server that has delivered the change is gone too.
	for _, withServer := range []bool{false, true} {
		if withServer {
			s.restartRedis(true, func() { testenv.Check(s.t, s.server.Terminate()) })
			s.restartServer()
		} else {
			s.restartRedis(true)
		}
		began := time.Now()
		testenv.Eventually(s.t, "the old render is deleted", func() bool {
			render, err := client.Get(s.t.Context(), key).Result()
			return errors.Is(err, redis.Nil) || err == nil && render != old
		})
		s.t.Logf("the old render was gone after %s", time.Since(began).Round(100*time.Millisecond))
		s.delivered()
		s.respec("restored", "{}")
		s.has("new", "restored")
	}
}

func (s *argoScenario) redisAway() {
	s.readsSecret("awaited")
	s.terraform.Write("main.tf", rotated("awaited", "1", untilSynced))
	ended := make(chan error, 1)
	s.restartRedis(false, func() {
		go func() {
			_, err := s.terraform.Run(s.t.Context(), "apply", "-auto-approve")
			ended <- err
		}()
		testenv.Eventually(s.t, "the delivery fails", func() bool { return strings.Contains(s.record().Waiting["argocd/awaited"], "connection refused") })
		// That is longer than a lasting fault gets.
		time.Sleep(11 * time.Second)
	})
	testenv.Check(s.t, <-ended)
	s.hasNow("1", "awaited")
}

// whilePaused stops the elected server until another has taken over and meanwhile has returned, and then has it take over again.
func (s *argoScenario) whilePaused(meanwhile func()) {
	s.t.Helper()
	terms := strings.Count(s.server.Log(), testenv.ServerWatches)
	other := s.startReplica()
	testenv.Check(s.t, s.server.Signal(syscall.SIGSTOP))
	testenv.Eventually(s.t, "the other replica is elected", func() bool { return strings.Contains(other.Log(), testenv.ServerWatches) })
	meanwhile()
	s.delivered()
	testenv.Check(s.t, s.server.Signal(syscall.SIGCONT))
	s.delivered()
	testenv.Check(s.t, other.Terminate())
	testenv.Eventually(s.t, "the first is elected again", func() bool { return strings.Count(s.server.Log(), testenv.ServerWatches) > terms })
}

func (s *argoScenario) twoLeaders() {
	s.terraform.Apply(publishedValues("led", `tag = "1"`))
	s.Submit(s.t, "", argoApplication("led", s.reading("led")))
	s.has("1", "led")
	s.whilePaused(func() { s.quietly(s.terraform.Apply(publishedValues("led", `tag = "2"`, untilSynced))) })
	s.delivered()
	history := testenv.Must(s.helmbridge("history", "configmap/led"))(s.t)
	if syncs := s.syncs("led"); syncs != 2 || strings.Count(history, "revision ") != 2 {
		s.t.Errorf("a creation and a change gave %d syncs, and the history\n%s", syncs, history)
	}
}

// stuckSync has a Deployment that never gets ready before a post-upgrade hook, and then takes it out.
func (s *argoScenario) stuckSync() {
	s.asAdministrator()
	config := func(values, wait string) string {
		const prunes = `automated = { prune = true }, syncOptions = ["PrunePropagationPolicy=background"]`
		own := strings.Replace(s.ownApplication("held-own", "held", wait), "automated = {}", prunes, 1)
		return publishedValues("held", `hooks = ["post-upgrade"], `+values, wait) + own
	}
	s.terraform.Apply(config(`tag = "1"`, untilSynced))
	apps := append(s.onBothRoutes("held"), "held-own")
	s.has("1", apps...)
	waitForHealth := func(apps ...string) {
		for _, app := range apps {
			s.await(app, "waits for health", func() bool {
				return strings.HasPrefix(fmt.Sprint(testenv.Field(s.apps.Get(app), "status.operationState.message")), "waiting for healthy state")
			})
		}
	}
	s.terraform.Apply(config(`tag = "2", deployments = [{ name = "never" }]`, untilRendered))
	waitForHealth(apps...)
	s.quietly(s.terraform.Apply(config(`tag = "3"`, untilSynced)))
	for _, app := range apps {
		s.hasNow("3", app, app+"-post-upgrade")
	}

	// A person's sync is left to finish, and that is told.
	s.respec("held-git", "{syncPolicy: {automated: {enabled: false}}}")
	s.terraform.Apply(config(`tag = "4", deployments = [{ name = "never" }]`, untilRendered))
	s.syncByHand("held-git", "{}")
	waitForHealth("held-git")
	s.apps.Merge("held-git", "spec: {syncPolicy: {automated: {enabled: true}}}")
	testenv.Contains(s.t, s.terraform.Apply(config(`tag = "5"`, "")), "argocd/held-git", "an earlier sync is still running")
	s.hasNow("4", "held-git")
}

func (s *argoScenario) newDestination() {
	s.asAdministrator()
	config := tagged("moved", "1") + s.ownApplication("moved", "moved", untilSynced)
	s.terraform.Apply(config)
	s.hotfix("moved")
	s.terraform.Apply(strings.Replace(config, untilSynced, `labels = { team = "a" }`, 1))
	s.hasNow("hotfix", "moved")

	s.Submit(s.t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: elsewhere}}")
	pruned := strings.Replace(config, "automated = {}", "automated = { prune = true }", 1)
	s.quietly(s.terraform.Apply(pruned))
	s.quietly(s.terraform.Apply(strings.Replace(pruned, `namespace = "default"`, `namespace = "elsewhere"`, 1)))
	moved := testenv.Must(s.Client.CoreV1().ConfigMaps("elsewhere").Get(s.t.Context(), "moved", metav1.GetOptions{}))(s.t)
	testenv.Contains(s.t, moved.Data["namespace"], "elsewhere")
}

func (s *argoScenario) pathBesideRef() {
	s.terraform.Apply(publishedValues("beside", `tag = "1"`))
	spec := strings.Replace(s.readingByGit("beside"), s.classicChart(), fmt.Sprintf("repoURL: %q, path: charts/app, ref: chart", s.git), 1)
	s.Submit(s.t, "", argoApplication("beside", spec))
	s.deployed("beside", "1")
	s.quietly(s.terraform.Apply(publishedValues("beside", `tag = "2"`, untilSynced)))
	s.hasNow("2", "beside", "beside-pre-upgrade")
}

func (s *argoScenario) unreadableSet() {
	s.terraform.Apply(tagged("unreadable", "1"))
	s.Submit(s.t, "", argoApplicationSet("unreadable", strings.Replace(s.reading("unreadable"), prunesInBackground, syncManual, 1)))
	s.await("unreadable", "is compared", func() bool { return s.is("unreadable", "OutOfSync") })
	s.warnsOnce(s.terraform.Apply(tagged("unreadable", "2", untilSynced)), "waits for a person")
	defer s.editRoles("argocd", func(name string) bool { return name == "terraform" }, func(rule *rbacv1.PolicyRule) {
		if rule.Resources[0] == "applicationsets" {
			rule.Verbs = []string{"watch"}
		}
	})()
	testenv.Contains(s.t, s.applyFails(tagged("unreadable", "3", untilSynced)), "argocd/unreadable: unconfirmed", "resources: [applicationsets]")
}

// excluded comes last, since it changes Argo CD's settings for good.
func (s *argoScenario) excluded() {
	patch := []byte(`{"data": {"resource.exclusions": "[{apiGroups: [''], kinds: [Endpoints]}]"}}`)
	testenv.Must(s.Client.CoreV1().ConfigMaps("argocd").Patch(s.t.Context(), "argocd-cm", types.MergePatchType, patch, metav1.PatchOptions{}))(s.t)
	s.terraform.Apply(tagged("partly", "1"))
	chart := s.withTemplate("{apiVersion: v1, kind: Endpoints, metadata: {name: db, labels: {tag: {{ quote .Values.tag }} }}}")
	s.Submit(s.t, "", argoApplication("partly", strings.Replace(s.readingByGit("partly"), s.classicChart(), chart, 1)))
	s.has("1", "partly")
	s.warnsOnce(s.terraform.Apply(tagged("partly", "2", untilSynced)), "argocd/partly: deployed", "settings exclude Endpoints db")
	s.hasNow("2", "partly")
}
