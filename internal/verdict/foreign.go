package verdict

import (
	"cmp"
	"regexp"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// ownProgress matches the whole of a message in which Argo CD itself says what a sync waits for.
var ownProgress = regexp.MustCompile(`^waiting for [a-z ]+ [\w.-]*/\w+/[\w.:-]+( and \d+ more \w+)?$`)

// ForeignText makes a message from an Application's status fit to be shown. survey may be nil.
func ForeignText(survey *argocd.Survey, app *argocd.Application, message string) string {
	return Facts{App: app, SecretSpec: survey.HasSecretSpec(app)}.quote(message)
}

func (f Facts) mayQuoteSecrets() bool { return f.SecretSpec || f.App.MayRenderSecrets() }

// quote makes a message of the API server, a webhook or a controller fit to be shown.
func (f Facts) quote(message string) string {
	switch {
	case ownProgress.MatchString(message):
		return f.Change.hideInName(message)
	case f.mayQuoteSecrets():
		return kube.Summarize(message)
	default:
		return cmp.Or(f.Change, f.Origin).hide(message)
	}
}

// quoteRenderError shows the repo-server's message, from which the sidecar keeps secrets, unless the spec itself may hold one.
func (f Facts) quoteRenderError(failure *argocd.RenderError) string {
	if failure.OfSources && !f.SecretSpec {
		return cmp.Or(f.Change, f.Origin).hide(failure.Cause)
	}
	return f.quote(failure.Cause)
}

// quoteSyncFailure names each object that the last sync could not apply, where the message as a whole cannot be shown.
func (f Facts) quoteSyncFailure(message string) string {
	var failures []string
	if last := f.App.Status.OperationState; f.mayQuoteSecrets() && last != nil && last.SyncResult != nil {
		for _, r := range last.SyncResult.Resources {
			if r.Status == "SyncFailed" || r.HookPhase == "Failed" {
				failures = append(failures, f.Change.hideInName(r.String())+": "+kube.Summarize(r.Message))
			}
		}
	}
	return cmp.Or(argocd.Abridge(failures), f.quote(message))
}

func (f Facts) syncMessage() string {
	if running := f.App.Status.OperationState; running != nil && running.Message != "" {
		return ": " + f.quote(running.Message)
	}
	return ""
}
