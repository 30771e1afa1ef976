package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// commonModel holds the attributes that both kinds have.
type commonModel struct {
	address
	CreateNamespace types.Bool    `tfsdk:"create_namespace"`
	Key             types.String  `tfsdk:"key"`
	Values          types.Dynamic `tfsdk:"values"`
	Data            types.Map     `tfsdk:"data"`
	BinaryData      types.Map     `tfsdk:"binary_data"`
	Labels          types.Map     `tfsdk:"labels"`
	Annotations     types.Map     `tfsdk:"annotations"`
	Projects        types.Set     `tfsdk:"argocd_projects"`
	ID              types.String  `tfsdk:"id"`
	Ref             types.Object  `tfsdk:"ref"`
	Revision        types.String  `tfsdk:"revision"`
	WaitFor         types.String  `tfsdk:"wait_for"`
	Timeout         types.Int64   `tfsdk:"timeout"`
	AllowOverridden types.Set     `tfsdk:"allow_overridden"`
	RefreshPending  types.Bool    `tfsdk:"refresh_pending"`
}

// objectModel holds the attributes of either kind. Those of the other kind stay null.
type objectModel struct {
	commonModel
	configMapOnly
	secretOnly
}

type configMapOnly struct {
	Atomic             types.Bool `tfsdk:"atomic"`
	Shared             types.Bool `tfsdk:"shared"`
	DeleteApplications types.Bool `tfsdk:"delete_applications"`
}

type secretOnly struct {
	Type             types.String  `tfsdk:"type"`
	ValuesWO         types.Dynamic `tfsdk:"values_wo"`
	DataWO           types.Map     `tfsdk:"data_wo"`
	BinaryDataWO     types.Map     `tfsdk:"binary_data_wo"`
	ValuesWORevision types.Int64   `tfsdk:"values_wo_revision"`
	DataWORevision   types.Int64   `tfsdk:"data_wo_revision"`
	Sources          types.Dynamic `tfsdk:"values_sources"`
}

// attributes returns the part of m that the resource's schema has.
func (r *objectResource) attributes(m *objectModel) any {
	if r.kind == kube.Secret {
		return &struct {
			*commonModel
			*secretOnly
		}{&m.commonModel, &m.secretOnly}
	}
	return &struct {
		*commonModel
		*configMapOnly
	}{&m.commonModel, &m.configMapOnly}
}

func (r *objectResource) load(ctx context.Context, diags *diag.Diagnostics, from getter) *objectModel {
	m := &objectModel{}
	getModel(ctx, diags, from, r.attributes(m))
	return m
}

func (r *objectResource) id(m *objectModel) kube.ID {
	return kube.ID{Kind: r.kind, Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}
}

// grammarKey is the kind's key in a values source, and the end of the resource's name.
func (r *objectResource) grammarKey() string {
	if r.kind == kube.Secret {
		return "secret"
	}
	return "config_map"
}

var referenceTypes = map[string]attr.Type{"name": types.StringType, "namespace": types.StringType, "key": types.StringType, "revision": types.StringType}

func (r *objectResource) refType() types.ObjectType {
	return types.ObjectType{AttrTypes: map[string]attr.Type{r.grammarKey(): types.ObjectType{AttrTypes: referenceTypes}}}
}

// setRevision also sets the results that follow from it.
func (r *objectResource) setRevision(m *objectModel, revision types.String) {
	m.Revision = revision
	reference := map[string]attr.Value{"name": m.Name, "namespace": m.Namespace, "key": m.Key, "revision": revision}
	m.Ref = types.ObjectValueMust(r.refType().AttrTypes, map[string]attr.Value{
		r.grammarKey(): types.ObjectValueMust(referenceTypes, reference),
	})
	m.ID = types.StringValue(m.String())
	if m.Name.IsUnknown() || m.Namespace.IsUnknown() {
		m.ID = types.StringUnknown()
	}
}

func (m *objectModel) projects() []string { return sortedTexts(m.Projects) }

func (m *objectModel) wait() verdict.Wait { return waitOf(m.WaitFor, m.Timeout) }

// sortedTexts gives "" for an element that is unknown.
func sortedTexts(set types.Set) (texts []string) {
	for _, element := range set.Elements() {
		s, _ := element.(types.String)
		texts = append(texts, s.ValueString())
	}
	slices.Sort(texts)
	return texts
}

// metadata returns the known labels and annotations.
func metadata(labelsAttribute, annotationsAttribute types.Map) (labels, annotations map[string]string, err error) {
	if labels, _, err = stringMap("labels", labelsAttribute); err != nil {
		return nil, nil, err
	}
	if annotations, _, err = stringMap("annotations", annotationsAttribute); err != nil {
		return nil, nil, err
	}
	for key := range annotations {
		if strings.HasPrefix(key, protocol.AnnotationPrefix) {
			return nil, nil, fmt.Errorf("the annotation %s is reserved for the provider; projects are granted by argocd_projects", key)
		}
	}
	return labels, annotations, kube.CheckMetadata(labels, annotations)
}
