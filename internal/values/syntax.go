package values

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// echoes are the parser's messages that quote the input. marker starts the
// offending text, and a pattern's group continues it, so that we can give the line instead.
var echoes = []struct {
	pattern      *regexp.Regexp
	marker, says string
}{
	{regexp.MustCompile(`(?s)^unknown anchor '(.*)' referenced`), "*", "an alias names no anchor; quote a value that starts with *"},
	{regexp.MustCompile(`(?s)^anchor '(.*)' value contains itself`), "*", "an anchor contains itself"},
	{regexp.MustCompile("(?s)^cannot decode .*` as a (!!\\w+)$"), "", "a value does not fit its tag"},
	{regexp.MustCompile(`^invalid map key()`), "{{", "a key is a map or a list; quote a value that starts with {{"},
	{regexp.MustCompile(`^unmarshal errors()`), "", "a value has a type that Helm cannot read"},
}

// syntaxError restates a parser's error without any of the input.
func syntaxError(err error, text []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(message, "excessive aliasing") {
		return errors.New("the aliases expand past the limit of Helm's parser")
	}
	for _, echo := range echoes {
		match := echo.pattern.FindStringSubmatch(message)
		if match == nil {
			continue
		}
		message = echo.says
		if before, _, found := bytes.Cut(text, []byte(echo.marker+match[1])); found && echo.marker+match[1] != "" {
			message = fmt.Sprintf("line %d: %s", bytes.Count(before, []byte("\n"))+1, message)
		}
		break
	}
	switch {
	case strings.Contains(message, "UTF-"):
		message += "; save the file as UTF-8"
	case strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and quote a value that starts with @, % or `"
	case bytes.Contains(text, []byte(":\u00a0")):
		message += "; a colon is followed by a non-breaking space, which YAML takes for a letter"
	case bytes.HasPrefix(text, []byte("//")):
		message += "; a comment starts with #, not //"
	}
	return errors.New("invalid YAML: " + message)
}
