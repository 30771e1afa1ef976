package provider

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// checkedServer also asks the framework for each plan that protocolServer answers itself.
type checkedServer struct {
	protocolServer
	t        *testing.T
	answered *atomic.Int32
}

func (s checkedServer) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	if s.unchanged(ctx, req) {
		s.answered.Add(1)
		full, err := s.ProviderServer.PlanResourceChange(ctx, req)
		if err != nil || len(full.Diagnostics)+len(full.RequiresReplace) > 0 {
			s.t.Errorf("the framework answers %+v, %v", full, err)
			return full, err
		}
		planned, _ := full.PlannedState.Unmarshal(s.configMap.Type().TerraformType(ctx))
		prior, _ := req.PriorState.Unmarshal(s.configMap.Type().TerraformType(ctx))
		if !planned.Equal(prior) {
			s.t.Errorf("the framework plans %s for %s", planned, prior)
		}
	}
	return s.protocolServer.PlanResourceChange(ctx, req)
}

func TestOnlyAnUnchangedConfigMapSkipsTheFramework(t *testing.T) {
	o := live{newFixture(t), kube.ConfigMap}
	elsewhere := o.Namespace(t)
	answered := runChecked(t,
		resource.TestStep{Config: o.declare(`values = { a = 1 }` + "\n" + `key = "own.yaml"`)},
		resource.TestStep{Config: o.declare(`values = { a = 1 }`), Check: o.holds(keys{"values.yaml": "a: 1\n"})},
		resource.TestStep{
			Config: strings.Replace(o.declare(`values = { a = 1 }`), o.namespace, elsewhere, 1),
			Check:  resource.TestCheckResourceAttr(o.address(), "namespace", elsewhere),
		},
	)
	if answered == 0 {
		t.Error("every plan went through the framework")
	}
}

func TestAnUnknownClusterIsDeferredWhereThatIsAllowed(t *testing.T) {
	for _, allowed := range []bool{true, false} {
		server := newProtocolServer(t.Context(), &helmbridge{renderer: renderer})
		schemas := testenv.Must(server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))(t)
		configured := testenv.Must(server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{
			Config:             blockWith(t, schemas.Provider, "kubernetes", tftypes.UnknownValue),
			ClientCapabilities: &tfprotov6.ConfigureProviderClientCapabilities{DeferralAllowed: allowed},
		}))(t)
		const name = "helmbridge_template"
		read := testenv.Must(server.ReadDataSource(t.Context(), &tfprotov6.ReadDataSourceRequest{
			TypeName:           name,
			Config:             blockWith(t, schemas.DataSourceSchemas[name], "chart", testenv.Root()+"/examples/demo/chart"),
			ClientCapabilities: &tfprotov6.ReadDataSourceClientCapabilities{DeferralAllowed: allowed},
		}))(t)
		if len(configured.Diagnostics) > 0 || (read.Deferred != nil) != allowed || (len(read.Diagnostics) == 0) != allowed {
			t.Errorf("allowed = %t: got %+v and %+v", allowed, configured, read)
		}
	}
}

// blockWith is a configuration that sets one attribute.
func blockWith(t *testing.T, schema *tfprotov6.Schema, name string, value any) *tfprotov6.DynamicValue {
	attributes := map[string]tftypes.Value{}
	for _, a := range schema.Block.Attributes {
		attributes[a.Name] = tftypes.NewValue(a.ValueType(), nil)
	}
	attributes[name] = tftypes.NewValue(attributes[name].Type(), value)
	return new(testenv.Must(tfprotov6.NewDynamicValue(schema.ValueType(), tftypes.NewValue(schema.ValueType(), attributes)))(t))
}
