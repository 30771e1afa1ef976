package provider

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestMergeFunction(t *testing.T) {
	t.Parallel()
	// The test library serves the provider under this namespace.
	const required = "terraform {\n required_providers {\n helmbridge = { source = \"hashicorp/helmbridge\" }\n }\n}\n"
	output := func(expression string) string { return required + "output \"o\" { value = " + expression + " }" }
	merged := func(arguments, want string) resource.TestStep {
		return resource.TestStep{Config: output("jsonencode(provider::helmbridge::merge(" + arguments + "))"), Check: resource.TestCheckOutput("o", want)}
	}
	const unknown = "\nresource \"terraform_data\" \"later\" { input = { key = { x = 1 } } }\n"
	run(t,
		refused(output(`provider::helmbridge::merge({ a = 1 }, null)`), "must not be null"),
		refused(output(`provider::helmbridge::merge({ a = 1 }, tostring(null))`), "must not be null"),
		refused(output(`provider::helmbridge::merge(toset(["a: 1", "a: 2"]))`), "argument 1 is a set"),
		merged(`[{ a = 1 }, null, tostring(null), tomap(null)], "b: 1"`, `{"a":1,"b":1}`),
		resource.TestStep{
			Config: output(`jsonencode([local.nested, local.whole])`) + unknown + `
				locals {
				  nested = provider::helmbridge::merge({ on = true }, { key = terraform_data.later.output.key }, { key = { z = 2 } })
				  whole  = provider::helmbridge::merge(terraform_data.later.output, { on = false })
				}
				resource "terraform_data" "counted" { count = local.nested.on ? 1 : 0 }
				resource "terraform_data" "consistent" { input = [local.nested, local.whole] }`,
			Check: resource.TestCheckOutput("o", `[{"key":{"x":1,"z":2},"on":true},{"key":{"x":1},"on":false}]`),
		},
		refused(output(`provider::helmbridge::merge("a: [")`), "argument 1: invalid YAML"),
		refused(output(fmt.Sprintf(`provider::helmbridge::merge(file(%q))`, testenv.Encrypted("age.yaml"))), "argument 1 is encrypted"),
		merged(``, `{}`),
		merged(`{ a = { b = 1, c = [1, 2], d = 1 }, id = "01" }, {}, "a: {c: [3], d: null, e: no}", "# nothing"`,
			`{"a":{"b":1,"c":[3],"d":null,"e":false},"id":"01"}`),
		resource.TestStep{
			Config: output(`issensitive(provider::helmbridge::merge({ a = 1 }, sensitive("b: 1")))`),
			Check:  resource.TestCheckOutput("o", "true"),
		},
	)
}
