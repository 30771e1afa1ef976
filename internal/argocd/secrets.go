package argocd

import (
	"slices"
	"strings"
)

// MayRenderSecrets reports whether a plugin or helm-secrets renders the Application, or did so in a sync that it remembers.
// Its live objects may then hold a secret, which the API server quotes when it refuses a change.
func (a *Application) MayRenderSecrets() bool {
	sources := slices.Clone(a.Sources())
	for _, past := range a.Status.History {
		sources = append(sources, past.List()...)
	}
	encrypted := func(file string) bool { return strings.HasPrefix(file, "secrets") && strings.Contains(file, "://") }
	return slices.ContainsFunc(sources, func(src Source) bool {
		return src.Plugin != nil || src.Helm != nil && slices.ContainsFunc(src.Helm.ValueFiles, encrypted)
	})
}
