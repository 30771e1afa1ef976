package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const defaultSecretType = "Opaque"

var configMapAttributes = map[string]schema.Attribute{
	"atomic": optionalFlag("After an update has *failed*, write the earlier keys back, wait for that, and fail the apply. It needs `wait_for`. " +
		"It never overwrites a later write, and never deletes an Application. See [History](../guides/history.md#go-back)."),
	"shared": optionalFlag("Make this one entry of an object that other such resources write too, in this state or another. " +
		"Each owns its keys, the grant is the union of their `argocd_projects`, and the last to be destroyed deletes the object."),
	"delete_applications": optionalFlag("Let a write or a destroy make an ApplicationSet delete the Applications that this resource's earlier keys generated, " +
		"and wait until they are gone. Any other write that deletes one is refused. For a destroy it counts once it has been applied."),
}

func checkPath(text string) error {
	_, err := values.ParsePath(text)
	return err
}

func (r *objectResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	secret := r.kind == kube.Secret
	stored := ""
	if secret {
		stored = " It is stored in the state."
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Publishes Terraform values into a " + string(r.kind) + ", by server-side apply. " +
			"Updates leave the keys, labels and annotations of others alone; " +
			"destroying or replacing it deletes the whole object, unless another configuration shares it by keys of its own. " +
			"An object that has another configuration's keys or a finalizer cannot be replaced under its name.",
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{Required: true, PlanModifiers: replaces, Validators: checked(kube.CheckName), MarkdownDescription: "The object's name."},
			"namespace": schema.StringAttribute{
				Optional: true, Computed: true, Validators: checked(kube.CheckNamespace),
				MarkdownDescription: "Its namespace; the provider's `values_namespace` by default.",
			},
			"create_namespace": schema.BoolAttribute{Optional: true, MarkdownDescription: "Create the namespace if it is missing. It is never deleted."},
			"key": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(source.DefaultKey), Validators: checked(kube.CheckKey),
				MarkdownDescription: "The key that holds the values; `values.yaml` by default.",
			},
			"values": schema.DynamicAttribute{Optional: true, Sensitive: secret, MarkdownDescription: valuesDoc + stored},
			"data": schema.MapAttribute{
				Optional: true, Sensitive: secret, ElementType: types.StringType,
				MarkdownDescription: "Flat keys, each holding its text as it stands." + stored,
			},
			"binary_data": schema.MapAttribute{
				Optional: true, Sensitive: secret, ElementType: types.StringType,
				MarkdownDescription: "Flat keys in base64, as `filebase64` gives it. The object holds the bytes." + stored,
			},
			"labels":      schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Labels."},
			"annotations": schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Annotations."},
			"argocd_projects": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(checked(argocd.CheckProject)...)},
				MarkdownDescription: "The Argo CD projects whose Applications may read the object; `*` is all. " +
					"With any, a change also refreshes the Applications that refer to it.",
			},
			"wait_for": waitForAttribute("The apply fails unless every consumer reaches that stage with a change. " + firstWaitDoc),
			"timeout":  optionalSeconds(timeoutDoc),
			"allow_overridden": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(checked(checkPath)...)},
				MarkdownDescription: "Paths such as `database.host` whose override by a later source is meant, with all below them. " +
					"They give no error and no warning. For a key that is read as text, give the key.",
			},

			"id": schema.StringAttribute{Computed: true, MarkdownDescription: "`namespace/name`."},
			"ref": schema.ObjectAttribute{
				Computed: true, AttributeTypes: r.refType().AttrTypes,
				MarkdownDescription: "A values source for this object. It holds `revision`, so whatever reads it waits for the write.",
			},
			"revision": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "Changes with the content or `argocd_projects`, and is unknown in a plan that changes them. It is not derived from the content.",
			},
			"refresh_pending": schema.BoolAttribute{Computed: true, MarkdownDescription: pendingDoc},
		},
	}
	if !secret {
		maps.Copy(resp.Schema.Attributes, configMapAttributes)
		return
	}
	resp.Schema.MarkdownDescription += " Content given by a write-only argument or a source other than `inline` reaches neither the state nor a plan file."
	pins := func(name string) schema.Attribute {
		return schema.Int64Attribute{
			Optional: true,
			MarkdownDescription: "If set, `" + name + "` is written only when this number changes, which suits generated passwords. " +
				"Otherwise each plan compares it with the live Secret.",
		}
	}
	maps.Copy(resp.Schema.Attributes, map[string]schema.Attribute{
		"type": schema.StringAttribute{
			Optional: true, Computed: true, Default: stringdefault.StaticString(defaultSecretType), PlanModifiers: replaces,
			MarkdownDescription: "The Secret's type; `Opaque` by default.",
		},
		"values_wo": schema.DynamicAttribute{Optional: true, Sensitive: true, WriteOnly: true, MarkdownDescription: "Like `values`, but never stored."},
		"data_wo": schema.MapAttribute{
			Optional: true, Sensitive: true, WriteOnly: true, ElementType: types.StringType,
			MarkdownDescription: "Like `data`, but never stored; only the names of its keys are.",
		},
		"binary_data_wo": schema.MapAttribute{
			Optional: true, Sensitive: true, WriteOnly: true, ElementType: types.StringType,
			MarkdownDescription: "Like `binary_data`, but never stored. `data_wo_revision` pins it along with `data_wo`.",
		},
		"values_wo_revision": pins("values_wo"),
		"data_wo_revision":   pins("data_wo"),
		sourcesName: schema.DynamicAttribute{
			Optional: true, Sensitive: true,
			MarkdownDescription: "Publishes the merged sources, instead of `values` or `values_wo`. " +
				"The list is stored, `inline` entries included; what the others hold is not. " + sourcesDoc,
		},
	})
}
