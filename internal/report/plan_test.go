package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// wholePlan has each part of a plan that the reader looks into.
const wholePlan = `{
"format_version": "1.2", "planned_values": {}, "variables": {"password": {"value": "CANARY"}},
"prior_state": {"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [
  {"mode": "managed", "type": "helmbridge_config_map", "values": {"values": {"a": "CANARY"}}, "sensitive_values": {"values": {"a": true}}}]}]}}},
"resource_changes": [
  {"address": "module.m[0].helmbridge_config_map.a", "type": "helmbridge_config_map", "change": {"actions": ["update"],
    "before": {"name": "a", "binary_data": {"b": "Q0FOQVJZ"}}, "before_sensitive": {"binary_data": true},
    "after": {"name": "a", "values": {"list": [1, null]}}, "after_unknown": {"values": {"list": [false, true]}}}},
  {"address": "kubernetes_manifest.a", "type": "kubernetes_manifest", "change": {"actions": ["create"], "after": {"manifest": {"kind": "Application"}}}}],
"configuration": {
  "provider_config": {"helmbridge": {"expressions": {"argocd": {"constant_value": {"namespace": "argocd"}}}}},
  "root_module": {"variables": {"password": {"sensitive": true}}, "resources": [{"address": "kubernetes_manifest.a"}],
    "module_calls": {"m": {"module": {"resources": [{"address": "helmbridge_config_map.a", "provider_config_key": "helmbridge"}]}}}}}
}`

func TestADamagedPlanNamesItsFault(t *testing.T) {
	testenv.Must(ReadPlan(strings.NewReader(wholePlan), ""))(t)
	for _, c := range [][3]string{
		{`[{"address": "kubernetes_manifest.a"}]`, `[null]`, "damaged: there is a null in configuration.root_module.resources."},
		{`{"sensitive": true}`, `null`, "null in configuration.root_module.variables."},
		{`"child_modules": [`, `"child_modules": [null, `, "null in prior_state.values.root_module.child_modules."},
		{`"resource_changes": [`, `"resource_changes": [{}, `, "one of its resource_changes has no change"},
		{`"1.2"`, `"0.1"`, "Make it with a newer Terraform"},
		{`"1.2"`, `"2.0"`, "Upgrade helmbridge"},
	} {
		if _, err := ReadPlan(strings.NewReader(strings.Replace(wholePlan, c[0], c[1], 1)), ""); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %q", c[1], err, c[2])
		}
	}
}

// damagedPlans has a value of each type in the place of each part of a whole plan.
func damagedPlans(tb testing.TB) (plans []string) {
	var plan values.Tree
	testenv.Check(tb, json.Unmarshal([]byte(wholePlan), &plan))
	var damage func(v any, set func(any))
	damage = func(v any, set func(any)) {
		for _, other := range []any{nil, true, "CANARY", []any{}, []any{nil, nil, true}, values.Tree{}, values.Tree{"a": nil}} {
			set(other)
			plans = append(plans, string(testenv.Must(json.Marshal(plan))(tb)))
		}
		set(v)
		tree, _ := v.(values.Tree)
		for key, item := range tree {
			damage(item, func(other any) { tree[key] = other })
		}
		list, _ := v.([]any)
		for i, item := range list {
			damage(item, func(other any) { list[i] = other })
		}
	}
	damage(plan, func(any) {})
	return plans
}

func FuzzReadPlan(f *testing.F) {
	for _, plan := range damagedPlans(f) {
		f.Add(plan)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := ReadPlan(strings.NewReader(text), "")
		// An error may name the format's version, and the provider configurations.
		if err != nil && strings.Contains(err.Error(), "CANARY") && !strings.Contains(err.Error(), "format version") && !strings.Contains(err.Error(), "--provider") {
			t.Errorf("the error quotes the plan: %v", err)
		}
	})
}
