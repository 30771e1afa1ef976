package decrypt

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/getsops/sops/v3/gcpkms"
	"golang.org/x/oauth2"
)

func (d *Decryptor) unwrapGCP(ctx context.Context, key *gcpkms.MasterKey) ([]byte, error) {
	switch c := d.config; {
	case c.GCPAccessToken != "":
		token := &oauth2.Token{AccessToken: strings.TrimSpace(c.GCPAccessToken)}
		gcpkms.NewTokenSource(oauth2.StaticTokenSource(token)).ApplyToMasterKey(key)
	case c.GCPCredentials != "":
		if !json.Valid([]byte(c.GCPCredentials)) {
			return nil, errors.New("the configured GCP credentials are not JSON; give the content of the file, not its path")
		}
		gcpkms.CredentialJSON(c.GCPCredentials).ApplyToMasterKey(key)
	case !c.AmbientCloud:
		return nil, errors.New("no GCP credentials are configured")
	}
	gcpkms.ClientOptions(d.gcpOptions).ApplyToMasterKey(key)
	share, err := key.DecryptContext(ctx)
	// The Google library quotes a private key that it cannot parse.
	if err != nil && d.config.GCPAccessToken == "" && strings.Contains(err.Error(), "private key") {
		return nil, errors.New("the private key in the GCP credentials is damaged")
	}
	return share, err
}
