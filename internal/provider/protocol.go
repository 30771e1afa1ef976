package provider

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// protocolServer answers the plan of an unchanged ConfigMap itself, and leaves all else to the framework.
// That walks the schema a dozen times for each plan, which is a third of our time where nothing changes.
type protocolServer struct {
	tfprotov6.ProviderServer
	provider  *helmbridge
	configMap schema.Schema
}

func newProtocolServer(ctx context.Context, p *helmbridge) protocolServer {
	var described resource.SchemaResponse
	(&objectResource{kind: kube.ConfigMap}).Schema(ctx, resource.SchemaRequest{}, &described)
	return protocolServer{providerserver.NewProtocol6(p)(), p, described.Schema}
}

func (s protocolServer) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	if s.unchanged(ctx, req) {
		return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.PriorState, PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity}, nil
	}
	return s.ProviderServer.PlanResourceChange(ctx, req)
}

// unchanged reports whether ModifyPlan would keep the state and say nothing.
func (s protocolServer) unchanged(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) bool {
	r := &objectResource{configured: configured{s.provider.clients}, kind: kube.ConfigMap}
	if req.TypeName != r.name() || r.clients == nil || !bytes.Equal(req.ProposedNewState.MsgPack, req.PriorState.MsgPack) {
		return false
	}
	var diags diag.Diagnostics
	load := func(value *tfprotov6.DynamicValue) *objectModel {
		raw, err := value.Unmarshal(s.configMap.Type().TerraformType(ctx))
		if failed(&diags, "Cannot decode", err) {
			return &objectModel{}
		}
		return r.load(ctx, &diags, tfsdk.State{Schema: s.configMap, Raw: raw})
	}
	config := load(req.Config)
	h := history{state: *load(req.PriorState)}
	var private map[string][]byte
	if json.Unmarshal(req.PriorPrivate, &private) != nil || json.Unmarshal(private[string(ledgerKey)], &h.ledger) != nil {
		return false
	}
	// Terraform proposes the prior value for these where they are not set, but the plan has the default.
	sameKey := h.state.key() == config.key()
	sameNamespace := !config.Namespace.IsNull() || r.valuesNamespace.Equal(h.state.Namespace)
	if !sameKey || !sameNamespace || h.state.RefreshPending.ValueBool() || r.checkDelivery(config) != nil {
		return false
	}
	write, err := r.planContent(ctx, &diags, config, &h, false)
	return err == nil && len(diags) == 0 && !write.Changes
}
