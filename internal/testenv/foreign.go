package testenv

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// foreignForms are ways in which the API server, webhooks and controllers put a value into a message.
var foreignForms = []string{
	`%s`, `"%s"`, `{"value":"%s"}`, `core.EnvVar{Name:"A", Value:"%s"}`, "\n- \t\tValue: \"%s\",\n", `spec.template: Invalid value: "%s": field is immutable`,
	`%s: Forbidden`, `spec.%s: Invalid value`, `spec.containers[%s].env: Required value`, `data[%s]: Too long`, `metadata.labels.%s.name: Not found`,
	`but admission webhook "%s" denied the request`, `and ValidatingAdmissionPolicy '%s' denied request`, `namespaces "%s" not found`,
	`x y forbidden: User "%s" cannot`, `still waiting for healthy state of apps/Deployment/%s`, `rpc error: code = Unknown desc = %s`,
	"`helm template` failed exit status 1: %s", `and Failed to load target state: %s`, `connection refused by %s`,
}

// ForeignMessage returns a message of a random form, and the secret that it quotes.
func ForeignMessage(random *rand.Rand) (message, secret string) {
	secret = fmt.Sprintf([]string{"%d", "pw%x", "Pw-%x_z", "%X"}[random.IntN(4)], random.Uint64()|1<<62)
	var parts []string
	for range 1 + random.IntN(4) {
		parts = append(parts, fmt.Sprintf(foreignForms[random.IntN(len(foreignForms))], secret))
	}
	return strings.Join(parts, []string{" ", ", ", ": ", "\n", " ["}[random.IntN(5)]), secret
}
