// Package decrypt opens SOPS and git-crypt files in memory.
//
// A call returns the whole plaintext with its integrity checked, or an error.
// It never prompts, logs or writes to disk, and its errors hold no plaintext and
// no key. The file is not trusted: it may be malformed, and it cannot send a
// credential to an address that the Config does not allow.
//
// Errors do not name the file, because the caller knows better what it is.
package decrypt

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"google.golang.org/api/option"
)

const defaultTimeout = 30 * time.Second

var (
	// ErrPlaintext means that input declared as SOPS is not encrypted.
	ErrPlaintext = errors.New("the content is not encrypted with SOPS; encrypt it, or remove decrypt from the source")
	// ErrNoGitCryptKey means that a file is locked and the Config has no key for it.
	ErrNoGitCryptKey = errors.New("the file is locked with git-crypt and no git-crypt key is configured")
)

// Config holds the keys and credentials that a Decryptor may use.
// The zero value has none and looks for none.
type Config struct {
	// AgeKey holds age identities and unencrypted SSH private keys in PEM, in any
	// mix. Indentation, CRLF and comments are ignored.
	AgeKey string

	// PGPKey holds armored private keys, which are used without the gpg program.
	PGPKey string
	// PGPPassphrase unlocks the keys in PGPKey.
	PGPPassphrase string

	AWSAccessKeyID, AWSSecretAccessKey, AWSSessionToken string

	// GCPCredentials is the content of a credentials file. GCPAccessToken wins over it.
	GCPCredentials, GCPAccessToken string

	AzureTenantID, AzureClientID, AzureClientSecret string

	VaultToken string

	// VaultAddresses and AzureVaultURLs are the addresses that a file may name.
	// The match is exact but for the host's case, a default port and a final slash.
	VaultAddresses, AzureVaultURLs []string

	// GitCryptKey holds the bytes that `git-crypt export-key` writes.
	GitCryptKey []byte

	// AmbientKeys lets age and PGP find keys where the sops command does. It applies
	// only to a backend without a key here, so that two configurations never mix.
	AmbientKeys bool
	// AmbientCloud lets a cloud backend without credentials here run its default
	// credential chain, and allows the Vault address in VAULT_ADDR.
	AmbientCloud bool

	// Timeout bounds the work on one SOPS file. Zero means 30 seconds.
	Timeout time.Duration
}

// A Decryptor opens files with the keys of one Config. It is safe for concurrent use.
type Decryptor struct {
	config  Config
	ageKeys func() ageKeyring
	pgpKeys func() pgpKeyring

	// Tests set these to reach their fakes.
	azureTransport http.RoundTripper
	gcpOptions     []option.ClientOption
}

// New returns a Decryptor. It does no I/O, and a faulty key is reported only by a file that needs it.
func New(config Config) *Decryptor {
	config.VaultAddresses = slices.Clone(config.VaultAddresses)
	config.AzureVaultURLs = slices.Clone(config.AzureVaultURLs)
	config.GitCryptKey = slices.Clone(config.GitCryptKey)
	if config.Timeout <= 0 {
		config.Timeout = defaultTimeout
	}
	return &Decryptor{
		config:         config,
		ageKeys:        sync.OnceValue(func() ageKeyring { return parseAgeKeys("the configured age key", config.AgeKey) }),
		pgpKeys:        sync.OnceValue(func() pgpKeyring { return parsePGPKeys(config.PGPKey, config.PGPPassphrase) }),
		azureTransport: http.DefaultTransport,
	}
}
