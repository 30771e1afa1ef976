package kube

import (
	"encoding/base64"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// shortest keeps short values from matching the server's message by chance.
const shortest = 4

// scrubbed is an error with another text.
type scrubbed struct {
	text  string
	cause error
}

func (s scrubbed) Error() string { return s.text }
func (s scrubbed) Unwrap() error { return s.cause }

// scrub hides a Secret's content in the server's part of err, because an admission policy can quote what it refuses.
func (o *Object) scrub(err error) error {
	status, fromServer := errors.AsType[*apierrors.StatusError](err)
	if !fromServer || o.Kind != Secret {
		return err
	}
	message := status.Error()
	for _, content := range o.Data {
		forms := []string{base64.StdEncoding.EncodeToString(content), string(content)}
		for line := range strings.Lines(string(content)) {
			_, value, _ := strings.Cut(line, ": ")
			forms = append(forms, strings.Trim(line, " -\"\r\n"), strings.Trim(value, " \"'\r\n"))
		}
		for _, form := range forms {
			if len(form) >= shortest {
				message = strings.ReplaceAll(message, form, "(hidden)")
			}
		}
	}
	return scrubbed{strings.Replace(err.Error(), status.Error(), message, 1), err}
}
