package argocd

import (
	"regexp"
	"strings"
)

// RenderError is Argo CD's reason why it has no manifests.
type RenderError struct {
	// Cause is the message without what Argo CD wraps around it.
	Cause string
	// Lasting is set if the spec, Helm or a plugin refused, so that another try would end the same.
	Lasting bool
	// Outage is set if a server could not be reached, which may pass by itself.
	Outage bool
	// OfSources is set if the spec or the repo-server gave the error. Any other comes from a cluster, and may quote its objects.
	OfSources bool
}

func (e *RenderError) Error() string { return e.Cause }

var (
	// wrappers matches each layer of Argo CD that adds to a message on its way from a command to the status.
	wrappers = regexp.MustCompile(`(?s)^(.*rpc error: code = \w+ desc = |Failed to load target state: |Manifest generation error \(cached\): )+`)
	// failedCommand matches the command line that precedes a program's standard error.
	failedCommand = regexp.MustCompile("(?s)^.*?` failed exit status [0-9]+: (Error: |helmbridge: )?")
	// failedDownload matches the commands that depend on a remote server.
	failedDownload = regexp.MustCompile("`(helm (pull|registry|repo|dependency)|git) ")
	outage         = regexp.MustCompile(`code = (Unavailable|DeadlineExceeded)|connection (refused|reset)|i/o timeout|deadline exceeded|no route to host|` +
		`broken pipe|[^ ]: EOF\b|LOADING|READONLY|Bad Gateway|Service Unavailable|Gateway Timeout|(status code:|answered) 50[234]`)
	// quotedDocument matches the document, secrets and all, that Kubernetes' decoder quotes.
	quotedDocument = regexp.MustCompile(`(?s)(is missing) in '.*`)
)

// RenderError returns nil if the status has no such error.
func (a *Application) RenderError() *RenderError {
	c := a.condition("ComparisonError", "InvalidSpecError", "UnknownError")
	if c == nil {
		return nil
	}
	cause := wrappers.ReplaceAllString(c.Message, "")
	lasting := c.Type == "InvalidSpecError" || failedCommand.MatchString(cause) && !failedDownload.MatchString(cause)
	cause = failedCommand.ReplaceAllString(cause, "")
	cause = quotedDocument.ReplaceAllString(cause, "$1 in a rendered document")
	return &RenderError{
		Cause: strings.TrimSpace(cause), Lasting: lasting, Outage: IsOutage(c.Message),
		OfSources: c.Type == "InvalidSpecError" || strings.HasPrefix(c.Message, "Failed to load target state: "),
	}
}

// IsOutage reports whether a message says that a server is away, as opposed to one that refuses.
func IsOutage(message string) bool { return outage.MatchString(message) }
