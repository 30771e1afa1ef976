package chart

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/appset"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/worker"
)

// Generate evaluates an ApplicationSet in a worker, under the default limits. Its templates get no answer to any question.
func (r *Renderer) Generate(ctx context.Context, in appset.Input) (appset.Result, error) {
	var result appset.Result
	request, err := json.Marshal(in)
	if err != nil {
		return result, err
	}
	out, output, err := r.pool.Run(ctx, &job{Set: request}, nil, worker.Limits{}, (&host{}).answer)
	if err != nil {
		return result, err
	} else if out.Fault != nil {
		return result, out.Fault
	}
	err = json.Unmarshal([]byte(output), &result)
	return result, err
}

// evaluateSet is the worker's side of Generate.
func evaluateSet(request []byte) (*outcome, string) {
	var in appset.Input
	var output []byte
	err := json.Unmarshal(request, &in)
	if err == nil {
		output, err = json.Marshal(appset.Evaluate(in))
	}
	if err = cmp.Or(err, worker.Limits{}.CheckOutput(len(output))); err != nil {
		return &outcome{Fault: &helm.Fault{Summary: err.Error()}}, ""
	}
	return &outcome{}, string(output)
}
