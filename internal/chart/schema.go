package chart

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helm "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	schemaURL     = "file:///" + chartutil.SchemafileName
	maxViolations = 20
)

// checkSchemas validates the final values of a chart and its enabled subcharts.
// remote fetches http(s) references; nil refuses them.
func checkSchemas(c *helm.Chart, final values.Tree, remote asker) error {
	broken, err := violations(c, final, nil, remote)
	if err != nil || len(broken) == 0 {
		return err
	}
	slices.Sort(broken)
	broken = slices.Compact(broken)
	if more := len(broken) - maxViolations; more > 0 {
		broken = append(broken[:maxViolations], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("the values do not meet the chart's schema:\n- %s", strings.Join(broken, "\n- "))
}

func violations(c *helm.Chart, final values.Tree, prefix values.Path, remote asker) ([]string, error) {
	var broken []string
	if c.Schema != nil {
		schema, err := compileSchema(c, remote)
		if err != nil {
			return nil, fmt.Errorf("%s/%s cannot be used: %w; skip_schema_validation renders without it", c.ChartFullPath(), chartutil.SchemafileName, err)
		}
		if failed, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(final)); ok {
			broken = describeViolation(failed, final, prefix)
		}
	}
	for _, sub := range c.Dependencies() {
		// Merging has failed already if a subchart's values are not a map.
		if own, ok := final[sub.Name()].(values.Tree); ok {
			more, err := violations(sub, own, below(prefix, sub.Name()), remote)
			if err != nil {
				return nil, err
			}
			broken = append(broken, more...)
		}
	}
	return broken, nil
}

func compileSchema(c *helm.Chart, remote asker) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema))
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaLoader{c, remote})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

// schemaLoader resolves $ref, with the chart as the root of the file system.
type schemaLoader struct {
	chart  *helm.Chart
	remote asker
}

func (l schemaLoader) Load(address string) (any, error) {
	ref, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	switch ref.Scheme {
	case "urn":
		return true, nil // Helm cannot resolve these either, and lets any value pass.
	case "file":
		for _, f := range l.chart.Raw {
			if "/"+f.Name == path.Clean(ref.Path) {
				return jsonschema.UnmarshalJSON(bytes.NewReader(f.Data))
			}
		}
		return nil, errors.New("the chart has no such file, and none outside it is read")
	case "http", "https":
		if l.remote == nil {
			return nil, errors.New("remote schemas are not allowed here")
		}
		data, err := l.remote(toParent{SchemaURL: address})
		if err != nil {
			return nil, err
		}
		return jsonschema.UnmarshalJSON(bytes.NewReader(data))
	default:
		return nil, fmt.Errorf("the scheme %s is not supported", ref.Scheme)
	}
}
