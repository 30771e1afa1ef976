package kube

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
)

// The API server, webhooks and controllers quote whole objects in their messages. Removing the known secrets from such a
// message cannot work, since an earlier password is no longer known. So a summary is built from a fixed vocabulary instead.
var (
	// admission matches the API server's own words before a webhook's or a policy's text, at the very start of a message.
	admission = regexp.MustCompile(`^(?:error when \w+ "[^"]*": |\S+ "[^"]*" is forbidden: |Internal error occurred: )*` +
		`((?:admission|failed calling) webhook "[\w.-]+"|\w+AdmissionPolicy '[\w.-]+')`)
	fieldError = regexp.MustCompile(`(?:^|[ \[])((?:spec|metadata|data|binaryData|type|roleRef|rules|subjects|webhooks)(?:[.\[]\S*)?): ` +
		`(Invalid value|Required value|Forbidden|Unsupported value|Duplicate value|Too long|Too many|Not found)`)
	pathStep  = regexp.MustCompile(`\[[^\]]*\]?|\.?[^.\[]+`)
	listIndex = regexp.MustCompile(`^\[\d\d?\]$`)
)

var knownReasons = []string{
	"denied the request", "denied request", "field is immutable", "when `immutable` is set", "may not change fields", "updates to statefulset spec",
	"exceeded quota", "violates PodSecurity", "already exists", "not found", "is being terminated", "field not declared in schema", "cannot unmarshal",
	"could not find the requested resource", "no matches for kind", "is not permitted in project", "forbidden: User", "entity too large",
	"connection refused", "deadline exceeded", "no endpoints available", "backoff limit", "progress deadline", "Operation terminated",
	"will wipe out all resources", "Shared resource found", "specifications of the schema", "failed to get git client",
}

// Summarize returns what can be parsed of a message that may quote a secret: who refused, the fields' paths and the reasons.
func Summarize(message string) string {
	var parts []string
	if refuser := admission.FindStringSubmatch(message); refuser != nil {
		parts = append(parts, refuser[1])
	}
	for _, field := range fieldError.FindAllStringSubmatch(message, -1) {
		if part := knownPath(field[1]) + ": " + field[2]; !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	for _, reason := range knownReasons {
		if strings.Contains(message, reason) {
			parts = append(parts, reason)
		}
	}
	return strings.TrimSpace(strings.Join(parts, "; ") + " (the text is withheld, since it may quote a secret)")
}

// knownPath cuts a path before its first step that is no field of Kubernetes, since a map's key can be a secret too.
func knownPath(path string) string {
	known := ""
	for _, step := range pathStep.FindAllString(path, -1) {
		if !listIndex.MatchString(step) && !fieldNamesOfKubernetes()[strings.TrimPrefix(step, ".")] {
			break
		}
		known += step
	}
	return known
}

var fieldNamesOfKubernetes = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	seen := map[reflect.Type]bool{}
	for queue := slices.Collect(maps.Values(scheme.Scheme.AllKnownTypes())); len(queue) > 0; queue = queue[1:] {
		switch t := queue[0]; {
		case t.Kind() == reflect.Pointer, t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
			queue = append(queue, t.Elem())
		case t.Kind() == reflect.Struct && !seen[t]:
			seen[t] = true
			for field := range t.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				names[name] = true
				queue = append(queue, field.Type)
			}
		}
	}
	return names
})

// withoutSecrets summarizes the API server's answer where it can quote a secret: any refusal of a write to a Secret, and
// an admission's refusal of a write to an Application, whose status may hold an earlier answer of that kind.
func withoutSecrets(status *apierrors.StatusError, t Target) {
	message := status.ErrStatus.Message
	secret := t.Resource.Resource == "secrets" && !deniedByAuthorizer(status)
	if secret || t.Resource.Group == "argoproj.io" && admission.MatchString(message) {
		status.ErrStatus.Message = Summarize(message)
	}
}

// deniedByAuthorizer reads the message, since only that tells the authorizer's 403 from an admission policy's.
func deniedByAuthorizer(status *apierrors.StatusError) bool {
	return apierrors.IsForbidden(status) && authorizer.MatchString(status.ErrStatus.Message)
}

var authorizer = regexp.MustCompile(`^\S* ?(?:"[^"]*" )?(?:is )?forbidden: User "`)
