package decrypt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/getsops/sops/v3/hcvault"
	"github.com/hashicorp/vault/api"
)

func (d *Decryptor) unwrapVault(ctx context.Context, key *hcvault.MasterKey) ([]byte, error) {
	addresses, token := d.config.VaultAddresses, strings.TrimSpace(d.config.VaultToken)
	var agent allowList
	if d.config.AmbientCloud {
		agent = newAllowList([]string{os.Getenv(api.EnvVaultAgentAddress)})
		addresses = slices.Concat(addresses, []string{os.Getenv(api.EnvVaultAddress)})
		if d.config.VaultToken == "" {
			token = ambientVaultToken()
		}
	}
	allowed := newAllowList(addresses)
	address, ok := allowed.find(key.VaultAddress)
	switch {
	case !ok:
		return nil, errors.New("the file names a server that is not among the allowed Vault addresses; add it there if you trust it")
	case !isTransitKey(key):
		return nil, errDamagedEntry
	case token == "" && len(agent) == 0:
		return nil, errors.New("no Vault token is configured")
	}
	key.VaultAddress = address
	hcvault.Token(token).ApplyToMasterKey(key)

	// This client carries VAULT_CACERT and the other TLS settings.
	settings := api.DefaultConfig()
	if settings.Error != nil {
		return nil, fmt.Errorf("the VAULT_* environment variables are not valid: %w", settings.Error)
	}
	defer settings.HttpClient.CloseIdleConnections()

	// Vault's client sends every request to the agent, if there is one.
	allowed = append(allowed, agent...)
	share, err := allowed.confine(ctx, settings.HttpClient.Transport, func(ctx context.Context, transport http.RoundTripper) ([]byte, error) {
		client := *settings.HttpClient
		client.Transport = transport
		hcvault.NewHTTPClient(&client).ApplyToMasterKey(key)
		return key.DecryptContext(ctx)
	})
	if answer, ok := errors.AsType[*api.ResponseError](err); ok {
		return nil, fmt.Errorf("the server answered %d: %s", answer.StatusCode, withoutSecret(strings.Join(answer.Errors, "; "), token))
	}
	return share, err
}

// isTransitKey stops a file from spending the token on another endpoint, such as "../../sys/seal".
func isTransitKey(key *hcvault.MasterKey) bool {
	for segment := range strings.SplitSeq(strings.Trim(key.EnginePath, "/"), "/") {
		if !isPathSegment(segment) {
			return false
		}
	}
	return isPathSegment(key.KeyName)
}

func ambientVaultToken() string {
	var stored []byte
	if home, err := os.UserHomeDir(); err == nil {
		stored, _ = readKeyFile(filepath.Join(home, ".vault-token")) // An unreadable file is no token.
	}
	return strings.TrimSpace(cmp.Or(os.Getenv(api.EnvVaultToken), string(stored)))
}
