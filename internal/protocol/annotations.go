package protocol

import (
	"crypto/rand"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// AnnotationPrefix starts the annotations that helmbridge keeps for itself.
const AnnotationPrefix = "helmbridge.io/"

// PendingAnnotation is written together with a change, and removed once the verdict on it leaves
// nothing to do. So a run that dies in between leaves a trace for the next.
const PendingAnnotation = AnnotationPrefix + "refresh-owed"

// RequestAnnotation holds a Request and a random word, by which the server tells a new request from one that it has seen.
const RequestAnnotation = AnnotationPrefix + "refresh-by"

// Request is what a writer of an object asks of the server.
type Request string

// The requests. A change without one, as by kubectl, is delivered to all.
const (
	// Deliver is Terraform's word that it brings the change to the Applications that follow the object's ref. It ends a Hold.
	Deliver Request = "server"
	// Hold keeps the change from the sidecar's consumers until the next request.
	Hold Request = "helmbridge_refresh"
	// Repeat delivers the content again.
	Repeat Request = "repeat"
)

// Annotation returns a new value for RequestAnnotation.
func (r Request) Annotation() string { return string(r) + " " + rand.Text()[:8] }

// ParseRequest reads a value of RequestAnnotation.
func ParseRequest(annotation string) Request {
	request, _, _ := strings.Cut(annotation, " ")
	return Request(request)
}

// Held reports whether the last request for o was to hold its change back.
func Held(o *kube.Object) bool { return ParseRequest(o.Annotations[RequestAnnotation]) == Hold }

// Pending reports whether the last change to o awaits its verdict.
func Pending(o *kube.Object) bool { return o.Annotations[PendingAnnotation] != "" }
