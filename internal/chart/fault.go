package chart

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	helm "helm.sh/helm/v3/pkg/chart"
)

// fault is a failed job, parted into what can always be shown and what cannot.
type fault struct {
	// Summary is the place and the kind of fault. It holds no value.
	Summary string
	// Detail is Helm's message, which can hold any value in any form.
	Detail string
}

func (f *fault) Error() string { return f.Summary }

var (
	outerPlace = regexp.MustCompile(`^(?:execution error at \(|template: )(.+?)((?::\d+){1,2})[):]`)
	innerPlace = regexp.MustCompile(`error calling include: template: (.+?)(:\d+:\d+): executing `)
)

// faultKinds give the first phrase that Helm's message holds in words of our own.
var faultKinds = []struct{ phrase, kind string }{
	{"execution error at (", "the chart called fail, or a required value is missing"},
	{"error calling lookup", "a lookup failed"},
	{"cannot parse template", "the text given to tpl is not a valid template"},
	{"nil pointer evaluating", "a key is read from a map that is not set"},
	{"can't evaluate field", "a key is read from a value that is not a map"},
	{"range can't iterate", "range was given a value that is not a list or a map"},
	{"wrong type for value", "a function was given a value of the wrong type"},
	{"incompatible types for comparison", "values of different types are compared"},
	{"nested reference name", "a template includes itself without end"},
	{"exceeded maximum template depth", "a template includes itself without end"},
	{"error calling tpl", "the text given to tpl failed"},
}

func templateFault(c *helm.Chart, err error) error {
	message := err.Error()
	// All templates are parsed before any sees a value.
	if strings.HasPrefix(message, "parse error ") {
		return err
	}
	kind := "a template failed"
	for _, k := range faultKinds {
		if strings.Contains(message, k.phrase) {
			kind = k.kind
			break
		}
	}
	// A value could pass for a place, so only the chart's own file names count.
	summary := kind
	if outer := outerPlace.FindStringSubmatch(message); outer != nil && hasTemplate(c, outer[1]) {
		summary = outer[1] + outer[2] + ": " + kind
	}
	for _, inner := range slices.Backward(innerPlace.FindAllStringSubmatch(message, -1)) {
		if hasTemplate(c, inner[1]) {
			summary += " (in " + inner[1] + inner[2] + ")"
			break
		}
	}
	return &fault{Summary: summary, Detail: message}
}

func hasTemplate(c *helm.Chart, file string) bool {
	name, _ := strings.CutPrefix(file, c.ChartFullPath()+"/")
	return slices.ContainsFunc(c.Templates, func(t *helm.File) bool { return t.Name == name }) ||
		slices.ContainsFunc(c.Dependencies(), func(sub *helm.Chart) bool { return hasTemplate(sub, file) })
}

var yamlLine = regexp.MustCompile(`^yaml: line (\d+): `)

func yamlFault(file string, err error) error {
	message := strings.TrimPrefix(err.Error(), "error converting YAML to JSON: ")
	summary := file + ": the output is not valid YAML"
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		summary += " at line " + match[1] + " of its document"
		message = message[len(match[0]):]
	} else if rest, ok := strings.CutPrefix(message, "error unmarshaling JSON: while decoding JSON: json: "); ok {
		summary, message = file+": the output is not a Kubernetes object", rest
	}
	return &fault{Summary: summary, Detail: summary + ": " + strings.TrimPrefix(message, "yaml: ")}
}

// explain turns a fault into an error that can be shown. A template can print a
// secret in a form that no search would find, so where secrets took part the
// message comes from a render without them.
func (c *call) explain(ctx context.Context, f *fault) error {
	if f.Detail == "" {
		return f
	}
	if !c.sensitive() {
		return errors.New(c.scrub(f.Detail))
	}
	if q := c.host.failed; q != nil && len(c.doubtful([]string{q.APIVersion, q.Kind, q.Namespace, q.Name})) == 0 {
		return fmt.Errorf("%s: %s", f.Summary, c.scrub(c.host.answers[*q].Err))
	}
	masked, err := c.renderMasked(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil || masked.Fault == nil || masked.Fault.Summary != f.Summary:
		return fmt.Errorf("%s; details are withheld because secret values are involved", f.Summary)
	case masked.Fault.Detail != f.Detail:
		return fmt.Errorf("%s (this message is from a render with placeholders for secret values)", c.scrub(masked.Fault.Detail))
	default:
		return errors.New(c.scrub(masked.Fault.Detail))
	}
}
