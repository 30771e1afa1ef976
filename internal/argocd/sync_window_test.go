package argocd

import (
	"testing"
	"time"
)

func TestClosedWindow(t *testing.T) {
	app := parsed[Application](t, "{metadata: {name: shop}, spec: {destination: {name: prod, namespace: web}}}")
	noon := time.Date(2026, 6, 1, 12, 30, 0, 0, time.UTC)
	const now, tonight = "schedule: '0 12 * * *', duration: 1h", "schedule: '0 22 * * *', duration: 1h"
	for windows, closed := range map[string]bool{
		"{kind: deny, " + now + ", applications: ['sh*']}":                                                true,
		"{kind: deny, " + now + ", applications: [blog], clusters: [prod]}":                               true,
		"{kind: deny, " + now + ", applications: [blog], clusters: [prod], andOperator: true}":            false,
		"{kind: deny, " + now + "}":                                                                       false,
		"{kind: deny, " + tonight + ", namespaces: [web]}":                                                false,
		"{kind: deny, schedule: '0 21 * * *', duration: 1h, timeZone: Asia/Tokyo, namespaces: [web]}":     true,
		"{kind: allow, " + tonight + ", namespaces: [web]}":                                               true,
		"{kind: allow, " + tonight + ", namespaces: [web]}, {kind: allow, " + now + ", clusters: [prod]}": false,
		"{kind: allow, " + now + ", namespaces: [web]}, {kind: deny, " + now + ", clusters: [prod]}":      true,
		"{kind: deny, " + tonight + ", timeZone: Mars/Base, namespaces: [web]}":                           false,
		"{kind: allow, " + now + ", timeZone: Mars/Base, namespaces: [web]}":                              false,
		"{kind: deny, schedule: never, duration: 1h, namespaces: [web]}":                                  true,
	} {
		projects := AppProjectList{*parsed[AppProject](t, "{metadata: {name: default}, spec: {syncWindows: ["+windows+"]}}")}
		if got := projects.ClosedWindow(app, noon); (got != nil) != closed {
			t.Errorf("%s: got %v", windows, got)
		}
	}
}
