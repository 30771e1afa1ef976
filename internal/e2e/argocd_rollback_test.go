//go:build argocd

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDOldValues watches the workloads, to see that no cached render brings an old value back, and that a RollingSync keeps its order.
func TestArgoCDOldValues(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"rollback", (*argoScenario).rollback},
		{"rollback-during-a-sync", (*argoScenario).rollbackDuringSync},
		{"former-consumer", (*argoScenario).formerConsumer},
		{"old-token", (*argoScenario).oldToken},
		{"rolling", func(s *argoScenario) { s.rolling("rolling", s.reading("{{object}}")) }},
		{"rolling-on-git", func(s *argoScenario) { s.rolling("stepped", s.readingByGit("{{object}}")) }},
		{"rolling-own-objects", (*argoScenario).rollingOwnObjects},
		{"rolling-midway", (*argoScenario).rollingMidway},
		{"rolling-hook", (*argoScenario).rollingHook},
		{"between-lookups", (*argoScenario).betweenLookups},
	})
}

// stagedSet generates NAME-staging and NAME-prod. The spec's {{object}} is the name of each one's object.
func stagedSet(name, stagingObject, prodObject, spec, more string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s, namespace: argocd}
spec:
  generators: [{list: {elements: [{stage: staging, object: %[2]s}, {stage: prod, object: %[3]s}]}}]
  template: {metadata: {name: "%[1]s-{{stage}}", labels: {stage: "{{stage}}"}}, spec: %[4]s}
  %[5]s
`, name, stagingObject, prodObject, spec, more)
}

const rollingSync = "strategy: {type: RollingSync, rollingSync: {steps: [" +
	"{matchExpressions: [{key: stage, operator: In, values: [staging]}]}, {matchExpressions: [{key: stage, operator: In, values: [prod]}]}]}}"

// replace changes one field of an Application or an ApplicationSet.
func (s *argoScenario) replace(resource, name, pointer, value string) {
	s.t.Helper()
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": %q, "value": %q}]`, pointer, value)
	all := s.Dynamic.Resource(testenv.ArgoCDResource(resource)).Namespace("argocd")
	testenv.Must(all.Patch(s.t.Context(), name, types.JSONPatchType, patch, metav1.PatchOptions{}))(s.t)
}

func (s *argoScenario) areAt(version string, apps ...string) {
	s.t.Helper()
	for _, name := range apps {
		s.await(name, "is at "+version, func() bool {
			return strings.Contains(fmt.Sprint(testenv.Field(s.apps.Get(name), "status.sync.comparedTo")), version) && s.is(name, "Synced")
		})
	}
}

// rollback rotates a password, and then does all that would find a render from before: a chart's rollback, a recreation, and a change in between.
func (s *argoScenario) rollback() {
	config := func(password string) string {
		return fmt.Sprintf(`resource "helmbridge_secret" "password" {
			for_each = { password = %q, bystander = "apart" }
			name = each.key
			argocd_projects = ["default"]
			values_wo = { tag = each.value, hooks = [] }
			wait_for = "synced"
		}`, password)
	}
	s.terraform.Apply(config("old"))
	source := func(secret string) string {
		return pluginSource(s.classicChart(), "- secret: {name: '"+secret+"'}", "")
	}
	child := argoApplication("child", argoSpec("default", fmt.Sprintf("sources: [{repoURL: %q, ref: values}, %s]", s.git, source("password")), syncAuto))
	children := gitRepository(s.t, map[string]string{"6.7.1/child.yaml": child, "6.7.2/child.yaml": strings.Replace(child, "6.7.1", "6.7.2", 1)})
	template := argoSpec("default", "source: "+source("{{object}}"), syncAuto)
	all := argoApplication("plain", argoSpec("default", "source: "+source("password"), syncAuto)) +
		argoApplication("parent", argoSpec("default", fmt.Sprintf("source: {repoURL: %q, path: 6.7.1}", children), syncHeal)) +
		stagedSet("own", "bystander", "password", template, "") + stagedSet("steps", "password", "password", template, rollingSync)
	consumers := []string{"plain", "child", "own-prod", "steps-staging", "steps-prod"}
	goTo := func(version string) {
		s.replace("applications", "plain", "/spec/source/targetRevision", version)
		s.replace("applications", "parent", "/spec/source/path", version)
		for _, set := range []string{"own", "steps"} {
			s.replace("applicationsets", set, "/spec/template/spec/source/targetRevision", version)
		}
		s.areAt(version, append(consumers, "own-staging")...)
	}
	specs := func() (text string) {
		for _, name := range consumers {
			text += fmt.Sprintln(testenv.Field(s.apps.Get(name), "spec"))
		}
		return text
	}
	s.Submit(s.t, "", all)
	s.has("old", consumers...)
	goTo("6.7.2")
	before := specs()
	bystander := fmt.Sprint(testenv.Field(s.apps.Get("own-staging"), "status.operationState"), slices.Sorted(slices.Values(s.renders("own-staging"))))
	s.quietly(s.terraform.Apply(config("new")))
	s.hasNow("new", consumers...)
	if after := specs(); after != before {
		s.t.Errorf("the specs were\n%s\nand are now\n%s", before, after)
	}
	if bystander != fmt.Sprint(testenv.Field(s.apps.Get("own-staging"), "status.operationState"), slices.Sorted(slices.Values(s.renders("own-staging")))) {
		s.t.Error("the bystander was synced, or lost a render")
	}
	goTo("6.7.1")

	s.removeApplications()
	s.Submit(s.t, "", all)
	s.areAt("6.7.1", consumers...)
	s.removeApplications()
	s.terraform.Apply(config("newest"))
	s.delivered()
	s.Submit(s.t, "", all)
	s.hasHad("old new newest", consumers...)
	s.cameInOrder("new", "steps-staging", "steps-prod")
}

// rollbackDuringSync upgrades the chart with a new value, and rolls it back before the server can deliver that.
func (s *argoScenario) rollbackDuringSync() {
	s.edit("busy", "{tag: old, hooks: []}")
	s.Submit(s.t, "", argoApplication("busy", s.reading("busy")))
	s.has("old", "busy")
	// Killed in that delivery, the server would leave the earlier chart without a render.
	s.delivered()
	s.has("old", "busy")
	s.server.Kill()
	s.edit("busy", "{tag: new, hooks: [], deployments: [{name: check, hook: post-upgrade}]}")
	s.replace("applications", "busy", "/spec/source/targetRevision", "6.7.2")
	s.await("busy", "runs its hook", func() bool { return s.deployment("busy-check") != nil })
	s.restartServer()
	s.await("busy", "has lost the earlier chart's render", func() bool { return len(s.renders("busy")) == 1 })
	s.replace("applications", "busy", "/spec/source/targetRevision", "6.7.1")
	s.finishDeployment("busy-check", true)
	s.await("busy", "is at 6.7.1", func() bool { return testenv.Field(s.apps.Get("busy"), "status.sync.revision") == "6.7.1" })
	s.await("busy", "has a render of it", func() bool { return strings.Contains(fmt.Sprint(s.renders("busy")), "|6.7.1|") })
	s.edit("busy", "{tag: newest, hooks: []}")
	s.await("busy", "has finished its hooks", func() bool {
		if d := s.deployment("busy-check"); d != nil && d.Status.ReadyReplicas == 0 && d.DeletionTimestamp == nil {
			s.finishDeployment("busy-check", true)
		}
		return s.live("busy").Data["tag"] == "newest"
	})
	s.hasHad("old new newest", "busy")
}

// formerConsumer returns to an object that changed while it read another, with the server up and with the server down.
func (s *argoScenario) formerConsumer() {
	s.edit("earlier", "{tag: a1, hooks: []}")
	s.edit("later", "{tag: b, hooks: []}")
	s.Submit(s.t, "", argoApplication("mover", s.reading("earlier")))
	s.has("a1", "mover")
	read := func(name, tag string) {
		s.apps.Merge("mover", "spec: "+s.reading(name))
		s.has(tag, "mover")
	}
	read("later", "b")
	s.edit("earlier", "{tag: a2, hooks: []}")
	s.delivered()
	read("earlier", "a2")
	s.delivered()

	testenv.Check(s.t, s.server.Terminate())
	read("later", "b")
	s.edit("earlier", "{tag: a3, hooks: []}")
	s.restartServer()
	s.delivered()
	read("earlier", "a3")

	s.delivered()
	testenv.Check(s.t, s.server.Terminate())
	s.removeApplications()
	s.edit("earlier", "{tag: a4, hooks: []}")
	s.restartServer()
	s.delivered()
	s.Submit(s.t, "", argoApplication("mover", s.reading("earlier")))
	s.hasHad("a1 b a2 b a3 a4", "mover")
}

// oldToken has the entry in plugin.env that an earlier release wrote, and loses it again.
func (s *argoScenario) oldToken() {
	s.terraform.Apply(tagged("token", "1"))
	s.Submit(s.t, "", argoApplication("token", s.reading("token")))
	s.has("1", "token")
	s.apps.Merge("token", "spec: {source: {plugin: {env: [{name: HELMBRIDGE_REFRESH, value: TOKEN}]}}}")
	s.areAt("TOKEN", "token")
	s.quietly(s.terraform.Apply(tagged("token", "2", untilSynced)))
	s.apps.Merge("token", "spec: {source: {plugin: {env: null}}}")
	s.await("token", "has lost it", func() bool {
		return testenv.Field(s.apps.Get("token"), "status.sync.comparedTo.source.plugin.env") == nil
	})
	s.hasHad("1 2", "token")
}

func (s *argoScenario) rolling(name, spec string) {
	staging, prod := name+"-staging", name+"-prod"
	s.terraform.Apply(tagged(name, "1"))
	s.Submit(s.t, "", stagedSet(name, name, name, spec, rollingSync))
	s.has("1", staging, prod)
	s.quietly(s.terraform.Apply(tagged(name, "2", untilHealthy)))
	s.hasNow("2", staging, prod)

	unhealthy := func(tag string, more ...string) string {
		return publishedValues(name, fmt.Sprintf(`tag = %q, hooks = [], deployments = [{ name = "web" }]`, tag), more...)
	}
	s.quietly(s.terraform.Apply(unhealthy("3", untilRendered)))
	s.has("3", staging)
	s.finishDeployment(staging+"-web", false)
	testenv.Contains(s.t, s.applyFails(unhealthy("4", untilHealthy)),
		"argocd/"+staging+": failed", "Deployment default/"+staging+"-web", "argocd/"+prod+": blocked", "has stopped at argocd/"+staging)

	s.quietly(s.terraform.Apply(tagged(name, "5", untilHealthy)))
	s.hasHad("1 2 3 4 5", staging)
	s.hasHad("1 2 5", prod)
	for _, tag := range []string{"2", "5"} {
		s.cameInOrder(tag, staging, prod)
	}
	s.terraform.Converged()
}

// readingWithoutPolicy is for a RollingSync that must not start by itself. Argo CD 3.4 takes an automated template for a change of spec, again and again.
func (s *argoScenario) readingWithoutPolicy(name string) string {
	return strings.Replace(s.reading(name), prunesInBackground, "null", 1)
}

func (s *argoScenario) rollingOwnObjects() {
	config := func(tag string) string { return tagged("apart-staging", "1") + tagged("apart-prod", tag, untilHealthy) }
	s.terraform.Apply(config("1"))
	s.Submit(s.t, "", stagedSet("apart", "apart-staging", "apart-prod", s.readingWithoutPolicy("{{object}}"), rollingSync))
	s.has("1", "apart-staging", "apart-prod")
	before := s.syncs("apart-staging")
	s.quietly(s.terraform.Apply(config("2")))
	s.hasNow("2", "apart-prod")
	if s.syncs("apart-staging") != before {
		s.t.Error("the bystander was synced")
	}
}

// rollingMidway makes each change as soon as the first step has the one before, which is when the second step is due.
func (s *argoScenario) rollingMidway() {
	s.edit("midway", "{tag: v0, hooks: []}")
	s.Submit(s.t, "", stagedSet("midway", "midway", "midway", s.readingWithoutPolicy("{{object}}"), rollingSync))
	s.has("v0", "midway-staging", "midway-prod")
	tags := strings.Fields("v1 v2 v3 v4 v5")
	for _, tag := range tags {
		s.edit("midway", fmt.Sprintf("{tag: %s, hooks: []}", tag))
		s.await("midway-staging", "has "+tag, func() bool { return s.live("midway-staging").Data["tag"] == tag })
	}
	s.has("v5", "midway-staging", "midway-prod")
	for _, tag := range tags {
		s.cameInOrder(tag, "midway-staging", "midway-prod")
	}
}

// rollingHook has a rollout begin while the last sync's hook is still there.
func (s *argoScenario) rollingHook() {
	const oneStep = "strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: stage, operator: In, values: [staging, prod]}]}]}}"
	s.edit("hooked", "{tag: first, hooks: [pre-upgrade]}")
	s.Submit(s.t, "", stagedSet("hooked-git", "hooked", "hooked", s.readingByGit("hooked"), oneStep)+
		stagedSet("hooked-sidecar", "hooked", "hooked", s.readingWithoutPolicy("hooked"), oneStep))
	apps := []string{"hooked-git-staging", "hooked-git-prod", "hooked-sidecar-staging", "hooked-sidecar-prod"}
	s.has("first", apps...)

	// A quick ApplicationSet controller repeats its sync, which would delete the hook here and hide an empty sync below.
	s.StopComponent(testenv.ArgoCDSetController)
	s.has("first", apps...)
	for _, app := range apps {
		s.apps.Merge(app, "status: {operationState: null}")
		s.syncByHand(app, "{}")
	}
	for _, app := range apps {
		s.deployed(app, "first")
	}
	s.edit("hooked", "{tag: second, hooks: [pre-upgrade]}")
	s.delivered()
	s.StopComponent(testenv.ArgoCDController)
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDSetController))
	for _, app := range apps {
		s.await(app, "is to be synced", func() bool { return testenv.Field(s.apps.Get(app), "operation") != nil })
	}
	s.StopComponent(testenv.ArgoCDSetController)
	defer func() { testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDSetController)) }()
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDController))
	for _, app := range apps {
		s.deployed(app, "second")
	}
}
