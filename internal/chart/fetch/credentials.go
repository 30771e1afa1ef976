package fetch

import (
	"fmt"
	"net/url"
	"strings"
)

// Credential holds the settings for everything under URL, which is https://host[/path],
// oci://host[/path] or ssh://host[/path]. Of several that match, the longest gives the Auth.
type Credential struct {
	URL string
	Auth
	// Name lets a repository be written as "@name" or "alias:name", as after `helm repo add`.
	Name string
	// SkipDigestCheck is Ref.SkipDigestCheck for the repositories under URL.
	SkipDigestCheck bool
}

// configured combines the entries of the configuration that cover u.
func (c *Client) configured(u *url.URL) (Credential, error) {
	var found Credential
	longest := 0
	for _, entry := range c.config.Credentials {
		prefix, err := parseURL(entry.URL)
		if err != nil {
			return Credential{}, fmt.Errorf("the credentials for %s: %w", ShowURL(entry.URL), err)
		}
		if !under(withoutTag(u), prefix) {
			continue
		}
		found.SkipDigestCheck = found.SkipDigestCheck || entry.SkipDigestCheck
		// An entry that is there for its name or its digests must not hide the login for the whole host.
		notForAuth := entry.Auth == Auth{} && (entry.Name != "" || entry.SkipDigestCheck)
		if length := len(folderOf(prefix)); length > longest && !notForAuth {
			found.Auth = entry.Auth
			longest = length
		}
	}
	return found, nil
}

// unlessConfigured drops an inherited Auth where u has its own, which another
// host's PlainHTTP or InsecureSkipVerify must not weaken.
func (c *Client) unlessConfigured(u *url.URL, inherited Auth) Auth {
	if own, _ := c.configured(u); own.Auth != (Auth{}) {
		return Auth{}
	}
	return inherited
}

// repositoryName reads "@name" and "alias:name".
func repositoryName(repository string) (string, bool) {
	if name, ok := strings.CutPrefix(repository, "@"); ok {
		return name, true
	}
	return strings.CutPrefix(repository, "alias:")
}

// repositoryURL replaces the name of a repository with its URL, and returns any other text as it is.
func (c *Client) repositoryURL(repository string) (string, error) {
	name, named := repositoryName(repository)
	if !named {
		return repository, nil
	}
	address := ""
	for _, entry := range c.config.Credentials {
		if entry.Name != name || name == "" {
			continue
		}
		if address != "" && address != entry.URL {
			return "", fmt.Errorf("two entries of repositories with different URLs have the name %q. Rename one", name)
		}
		address = entry.URL
	}
	if address == "" {
		return "", fmt.Errorf("no entry of repositories has the name %q, and names from `helm repo add` are not read. "+
			"Add an entry with that name and its url (in Argo CD, for this project), or write the URL in its place", name)
	}
	return address, nil
}
