package provider

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// adopt starts the state of an object that exists. It holds no content.
func (r *objectResource) adopt(o *kube.Object, owned kube.Fields) *objectModel {
	m := &objectModel{}
	m.Type = types.StringValue(cmp.Or(o.Type, defaultSecretType))
	m.address = address{types.StringValue(o.Namespace), types.StringValue(o.Name)}
	m.Key = types.StringValue(source.DefaultKey)
	m.Data = mapValue(nil)
	m.BinaryData = mapValue(nil)
	m.Projects = types.SetNull(types.StringType)
	m.AllowOverridden = types.SetNull(types.StringType)
	m.RefreshPending = types.BoolValue(false)
	m.Labels = pick(o.Labels, owned.Labels)
	reserved := func(key string) bool {
		return strings.HasPrefix(key, protocol.AnnotationPrefix) || key == kube.CauseAnnotation
	}
	m.Annotations = pick(o.Annotations, slices.DeleteFunc(owned.Annotations, reserved))
	r.setRevision(m, revisionOf(o.UID, o.ResourceVersion))
	return m
}

func pick(from map[string]string, keys []string) types.Map {
	picked := map[string]string{}
	for _, key := range keys {
		picked[key] = from[key]
	}
	return mapValue(picked)
}

// ImportState takes what helmbridge once applied. Of another's ConfigMap it
// takes the values or, if it has none, the flat keys; of another's Secret, nothing.
func (r *objectResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	a := importedAddress(ctx, diags, req, r.valuesNamespace)
	if diags.HasError() {
		return
	}
	live, err := r.kube.Get(ctx, kube.ID{Kind: r.kind, Namespace: a.Namespace.ValueString(), Name: a.Name.ValueString()})
	if failed(diags, "Cannot import", err) {
		return
	}
	owned, ours := live.Appliers()[kube.DefaultManager]
	m := r.adopt(live, owned)
	if r.kind == kube.ConfigMap {
		if _, hasValues := live.Data[source.DefaultKey]; !ours && hasValues {
			owned.Keys = []string{source.DefaultKey}
		} else if !ours {
			owned.Keys = slices.DeleteFunc(slices.Sorted(maps.Keys(live.Data)), func(key string) bool { return slices.Contains(live.BinaryKeys, key) })
		}
		m.importContent(ctx, live, owned.Keys)
	}
	r.save(ctx, diags, m, &resp.State, resp.Identity)
	ledgerKey.save(ctx, diags, resp.Private, publish.Ledger{Keys: owned.Keys, Imported: true, AppliedAt: live.AppliedAt(kube.DefaultManager)})
}

func (m *objectModel) importContent(ctx context.Context, live *kube.Object, keys []string) {
	texts := map[string]string{}
	encoded := map[string]string{}
	for _, key := range keys {
		switch {
		case slices.Contains(live.BinaryKeys, key):
			encoded[key] = base64.StdEncoding.EncodeToString(live.Data[key])
		case key == source.DefaultKey:
			m.Values, _ = refreshDocument(ctx, types.DynamicNull(), live.Data[key])
		default:
			texts[key] = string(live.Data[key])
		}
	}
	m.Data = mapValue(texts)
	m.BinaryData = mapValue(encoded)
}

func (r *objectResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: r.moveFromKubernetes}}
}

// moveFromKubernetes takes over from hashicorp/kubernetes what that provider managed.
func (r *objectResource) moveFromKubernetes(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	// OpenTofu gives the provider's name alone.
	if path.Base(req.SourceProviderAddress) != "kubernetes" || strings.TrimSuffix(req.SourceTypeName, "_v1") != "kubernetes_"+r.grammarKey() {
		return
	}
	var prior struct {
		Metadata []struct {
			Name, Namespace, UID string
			ResourceVersion      string `json:"resource_version"`
			Labels, Annotations  map[string]string
		}
		Type string
		Data map[string]string
	}
	if json.Unmarshal(req.SourceRawState.JSON, &prior) != nil || len(prior.Metadata) != 1 {
		failed(&resp.Diagnostics, "Cannot move", errors.New("the state of "+req.SourceTypeName+" is not as expected. Use a removed block and an import instead"))
		return
	}
	meta := prior.Metadata[0]
	m := r.adopt(&kube.Object{
		ID: kube.ID{Kind: r.kind, Namespace: meta.Namespace, Name: meta.Name}, Type: prior.Type,
		Labels: meta.Labels, Annotations: meta.Annotations, UID: meta.UID, ResourceVersion: meta.ResourceVersion,
	}, kube.Fields{Labels: slices.Collect(maps.Keys(meta.Labels)), Annotations: slices.Collect(maps.Keys(meta.Annotations))})
	// Even a ConfigMap's content stays behind: the move forgets which parts were sensitive.
	for key := range prior.Data {
		prior.Data[key] = publish.Withheld
	}
	m.Data = mapValue(prior.Data)
	r.save(ctx, &resp.Diagnostics, m, &resp.TargetState, resp.TargetIdentity)
	ledgerKey.save(ctx, &resp.Diagnostics, resp.TargetPrivate, publish.Ledger{Keys: slices.Sorted(maps.Keys(prior.Data))})
}
