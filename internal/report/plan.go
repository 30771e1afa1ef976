package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	maxPlan  = 512 << 20
	showHint = "Give the output of `terraform show -json PLANFILE`"
)

// Plan is what a report needs of Terraform's or OpenTofu's plan.
type Plan struct {
	// Settings are the arguments of the provider, of which only constants are known.
	Settings values.Tree

	notes     []string
	provider  string
	resources []*resource
	// foreign are the resources of other providers that write an Application.
	foreign    []*resource
	disclosure preview.Disclosure
}

// resource is one of ours. before and after are nil where it does not exist, and after has source.Unknown for what is not known.
type resource struct {
	*tfjson.ResourceChange
	before, after values.Tree
	config        *tfjson.ConfigResource
}

var instanceKey = regexp.MustCompile(`\[("(\\.|[^"\\])*"|\d+)\]`)

// ReadPlan reads the resources of one provider configuration, which need not be named if it is the only one. No error quotes the plan's values.
func ReadPlan(from io.Reader, provider string) (*Plan, error) {
	raw, err := decodePlan(from)
	if err != nil {
		return nil, err
	}
	p := &Plan{provider: provider, Settings: values.Tree{}, disclosure: preview.Disclosure{Sensitive: preview.Marked{}, Unknown: preview.Marked{}}}
	if raw.PriorState.Values != nil && raw.PriorState.Values.RootModule != nil {
		p.markState(raw.PriorState.Values.RootModule)
	}
	for name, variable := range cmp.Or(raw.Config.RootModule, &tfjson.ConfigModule{}).Variables {
		if given := raw.Variables[name]; given != nil && variable.Sensitive {
			p.disclosure.Sensitive.Add(name, given.Value, true)
		}
	}
	configs := map[string]*tfjson.ConfigResource{}
	collectConfigs(configs, "", raw.Config.RootModule)
	for _, change := range raw.ResourceChanges {
		r := &resource{ResourceChange: change, config: cmp.Or(configs[instanceKey.ReplaceAllString(change.Address, "")], &tfjson.ConfigResource{})}
		r.before, _ = r.Change.Before.(values.Tree)
		r.after, _ = withUnknown(r.Change.After, r.Change.AfterUnknown).(values.Tree)
		p.markSensitive(r.Type, r.Change.BeforeSensitive, r.before)
		p.markSensitive(r.Type, r.Change.AfterSensitive, r.before, r.after)
		key := r.config.ProviderConfigKey
		if r.Type == "helmbridge_cluster_values" && !r.Change.Actions.NoOp() {
			p.notes = append(p.notes, r.Address+" is not rendered: only Argo CD knows what its ApplicationSets make of it.")
		}
		if r.foreignApplication() != "" {
			p.foreign = append(p.foreign, r)
		}
		if kinds[r.Type] == "" || r.Change.Actions.Forget() || provider != "" && key != "" && key != provider {
			continue
		}
		p.provider = cmp.Or(p.provider, key)
		if key != "" && key != p.provider {
			return nil, fmt.Errorf("the plan uses the provider configurations %s and %s, and a report is for one cluster. Name one with --provider", p.provider, key)
		}
		p.resources = append(p.resources, r)
	}
	config := raw.Config.ProviderConfigs[cmp.Or(p.provider, "helmbridge")]
	if config == nil && provider != "" {
		return nil, fmt.Errorf("the plan has no provider configuration %s", provider)
	}
	for name, expression := range cmp.Or(config, &tfjson.ProviderConfig{}).Expressions {
		p.Settings[name] = expression.ConstantValue
		if expression.ConstantValue == nil || len(expression.References) > 0 {
			p.Settings[name] = source.Unknown{}
		}
	}
	// An object that names no namespace has the provider's, even if that is no constant.
	for _, r := range p.resources {
		if r.Type != applicationType && r.config.Expressions["namespace"] == nil && r.after != nil {
			p.Settings["values_namespace"] = r.after["namespace"]
		}
	}
	return p, nil
}

func decodePlan(from io.Reader) (*tfjson.Plan, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxPlan+1))
	var head struct {
		Version string `json:"format_version"`
		Errored bool
		// As a part of a tfjson.Plan, the state would have its numbers as floats.
		State tfjson.State `json:"prior_state"`
	}
	head.State.UseJSONNumber(true)
	syntaxErr := json.NewDecoder(bytes.NewReader(text)).Decode(&head)
	invalid, isInvalid := errors.AsType[*json.SyntaxError](syntaxErr)
	plan := &tfjson.Plan{}
	plan.UseJSONNumber(true)
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxPlan:
		return nil, fmt.Errorf("the plan is over the limit of %d MiB", maxPlan>>20)
	case bytes.HasPrefix(text, []byte("PK")):
		return nil, errors.New("the plan is a binary plan file. " + showHint)
	case errors.Is(syntaxErr, io.EOF), errors.Is(syntaxErr, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the plan is empty or cut short: it ends after %d bytes. %s", len(text), showHint)
	case isInvalid:
		return nil, fmt.Errorf("the plan is not valid JSON at byte %d. %s", invalid.Offset, showHint)
	case strings.HasPrefix(head.Version, "0."):
		return nil, fmt.Errorf("the plan has the format version %.10q, and this helmbridge reads 1.x. Make it with a newer Terraform", head.Version)
	case head.Version != "" && !strings.HasPrefix(head.Version, "1."):
		return nil, fmt.Errorf("the plan has the format version %.10q, and this helmbridge reads 1.x. Upgrade helmbridge", head.Version)
	case head.Errored:
		return nil, errors.New("the plan is incomplete, since planning failed. Fix its errors first")
	case json.Unmarshal(text, plan) != nil || plan.PlannedValues == nil || plan.Config == nil:
		return nil, errors.New("this is not one plan in JSON, but perhaps a state or the log of a plan. " + showHint)
	}
	plan.PriorState = &head.State
	if place, found := findNull(reflect.ValueOf(plan)); found {
		return nil, fmt.Errorf("the plan is damaged: there is a null in %s. %s", place[1:], showHint)
	}
	if slices.ContainsFunc(plan.ResourceChanges, func(r *tfjson.ResourceChange) bool { return r.Change == nil }) {
		return nil, errors.New("the plan is damaged: one of its resource_changes has no change. " + showHint)
	}
	return plan, nil
}

// findNull finds a list or a map of the plan's own structure that holds a null. The place names only fields of the format.
func findNull(v reflect.Value) (place string, found bool) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if place, found := findNull(value); found {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				return "." + name + place, true
			}
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			if place, found := findNull(item); found || item.Kind() == reflect.Pointer && item.IsNil() {
				return place, true
			}
		}
	}
	return "", false
}

func collectConfigs(configs map[string]*tfjson.ConfigResource, prefix string, module *tfjson.ConfigModule) {
	module = cmp.Or(module, &tfjson.ConfigModule{})
	for _, r := range module.Resources {
		configs[prefix+r.Address] = r
	}
	for name, call := range module.ModuleCalls {
		collectConfigs(configs, prefix+"module."+name+".", call.Module)
	}
}

// withUnknown joins a value and its marks. The plan leaves out an unknown attribute, and has null for an unknown item.
func withUnknown(v, marks any) any {
	eachMarked(marks, func(p values.Path) {
		switch parent := values.At(v, p[:len(p)-1]).(type) {
		case values.Tree:
			parent[p[len(p)-1].Key] = source.Unknown{}
		case []any:
			if i := p[len(p)-1].Index; i < len(parent) {
				parent[i] = source.Unknown{}
			}
		}
	})
	return v
}

// eachMarked visits the path of each true below marks, which has the shape of the value that it is about.
func eachMarked(marks any, visit func(values.Path)) {
	values.Walk(marks, func(p values.Path, v any) {
		if v == true && len(p) > 0 {
			visit(p)
		}
	})
}

// mark adds what marks picks from attributes.
func mark(into preview.Marked, attributes values.Tree, marks any, short bool) {
	eachMarked(marks, func(p values.Path) { into.Add(p.LastKey(), values.At(attributes, p), short) })
}

// marksOnlyInputs matches the resources that hold values, and whose marks come from the user. Others mark whole documents by their schema.
var marksOnlyInputs = regexp.MustCompile(`^(helmbridge_|argocd_application|kubernetes_manifest|kubernetes_config_map)`)

// markSensitive looks at other providers' resources too, since they can write an Application or a ConfigMap.
// What comes from a helmbridge_secret is known by its origin.
func (p *Plan) markSensitive(resourceType string, marks any, versions ...values.Tree) {
	for _, attributes := range versions {
		if resourceType != secretType {
			mark(p.disclosure.Sensitive, attributes, marks, marksOnlyInputs.MatchString(resourceType))
		}
		if resourceType == configMapType && firstMarked(marks, "binary_data") != "" {
			for _, decoded := range contentOf(values.Tree{"binary_data": attributes["binary_data"]}) {
				p.disclosure.Sensitive.Add("", string(decoded), true)
			}
		}
	}
}

// markState also finds the resources that -target has left out of the changes.
func (p *Plan) markState(module *tfjson.StateModule) {
	for _, r := range module.Resources {
		var marks any
		if r.Mode == tfjson.ManagedResourceMode && json.Unmarshal(r.SensitiveValues, &marks) == nil {
			p.markSensitive(r.Type, marks, r.AttributeValues)
		}
	}
	for _, child := range module.ChildModules {
		p.markState(child)
	}
}

// firstMarked returns one of the dotted attributes in which marks picks anything, or "".
func firstMarked(marks any, attributes ...string) (found string) {
	eachMarked(marks, func(p values.Path) {
		for _, name := range attributes {
			if strings.HasPrefix(p.String()+".", name+".") || strings.HasPrefix(name, p.String()+".") {
				found = max(found, name)
			}
		}
	})
	return found
}
