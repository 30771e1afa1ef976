package fetch

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// registryClient answers the challenges of the registry at host. Its tokens
// are its own, so they never serve another Auth.
func (c *Client) registryClient(client *http.Client, host string, given Auth) *auth.Client {
	login := auth.StaticCredential(host, auth.Credential{Username: given.Username, Password: given.Password})
	switch {
	case given.Username == "" && given.Password != "":
		// As in Helm, a password alone is an identity token.
		login = auth.StaticCredential(host, auth.Credential{RefreshToken: given.Password})
	case given.Username == "" && c.config.DockerCredentials:
		var once shared[string, auth.Credential]
		login = func(ctx context.Context, host string) (auth.Credential, error) {
			return once.do(ctx, host, func(ctx context.Context) (auth.Credential, error) {
				ctx, cancel := context.WithTimeout(ctx, c.timing.silence)
				defer cancel()
				return dockerLogin(ctx, host)
			})
		}
	}
	return &auth.Client{Client: client, Cache: auth.NewCache(), Credential: login}
}

func dockerLogin(ctx context.Context, host string) (auth.Credential, error) {
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, nil //nolint:nilerr // As in Helm, a configuration that cannot be read holds no login.
	}
	login, err := credentials.Credential(store)(ctx, host)
	if err != nil && strings.Contains(err.Error(), "auth field") {
		// The library's message quotes the decoded field.
		return auth.EmptyCredential, fmt.Errorf("the entry for %s in Docker's config.json is malformed. Log in again", host)
	}
	if err != nil {
		return auth.EmptyCredential, fmt.Errorf("cannot get Docker's login for %s: %w", host, err)
	}
	return login, nil
}
