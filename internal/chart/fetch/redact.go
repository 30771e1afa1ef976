package fetch

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	userInfo = regexp.MustCompile(`//[^\s/"]*@`)
	query    = regexp.MustCompile(`\?[^\s"]+`)
)

// show returns a URL without the parts that can hold a secret.
func show(u *url.URL) string {
	return u.Scheme + "://" + u.Host + u.Path
}

// ShowURL is show for what a user wrote, which may be no URL or a broken one.
func ShowURL(text string) string {
	// In a broken URL, "@" may end a password that holds a "/" or "?".
	address, _, _ := strings.Cut(text, "@sha256:")
	u, err := parseURL(text)
	switch {
	case err == nil && (u.Port() == "" || strings.Count(address, "@") == 0 || u.User != nil):
		return show(u)
	case strings.ContainsAny(address, "@?") && strings.ContainsAny(address, ":?"):
		return "(address hidden)"
	}
	return text
}

func describe(chart, repository string) string {
	if repository == "" {
		return ShowURL(chart)
	}
	return ShowURL(chart) + " in " + ShowURL(repository)
}

// scrubbed is someone else's error, whose text may quote a URL or a secret.
type scrubbed struct {
	cause   error
	secrets []string
}

func (s scrubbed) Unwrap() error { return s.cause }

func (s scrubbed) Error() string {
	text := s.cause.Error()
	for _, secret := range s.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return query.ReplaceAllString(userInfo.ReplaceAllString(text, "//"), "")
}
