package decrypt

import (
	"context"
	"errors"

	"github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/azkv"
	"github.com/getsops/sops/v3/gcpkms"
	"github.com/getsops/sops/v3/hcvault"
	"github.com/getsops/sops/v3/keys"
	"github.com/getsops/sops/v3/kms"
	"github.com/getsops/sops/v3/pgp"
)

// reach says how far away a key is. Nearer keys are tried first.
type reach int

const (
	inMemory reach = iota
	onHost
	onNetwork
)

// masterKey is one of the keys that a file lists, bound to its backend.
type masterKey struct {
	label  string
	reach  reach
	unwrap func(context.Context) ([]byte, error)
}

func (d *Decryptor) masterKey(key keys.MasterKey) masterKey {
	switch key := key.(type) {
	case *age.MasterKey:
		return bind("age "+key.Recipient, localReach(d.config.AgeKey), key, d.unwrapAge)
	case *pgp.MasterKey:
		return bind("PGP "+key.Fingerprint, localReach(d.config.PGPKey), key, d.unwrapPGP)
	case *kms.MasterKey:
		return bind("AWS KMS "+key.Arn, onNetwork, key, d.unwrapAWS)
	case *gcpkms.MasterKey:
		return bind("GCP KMS "+key.ResourceID, onNetwork, key, d.unwrapGCP)
	case *azkv.MasterKey:
		return bind("Azure Key Vault "+key.ToString(), onNetwork, key, d.unwrapAzure)
	case *hcvault.MasterKey:
		return bind("Vault "+key.ToString(), onNetwork, key, d.unwrapVault)
	default:
		return masterKey{key.TypeToIdentifier() + " " + key.ToString(), inMemory, func(context.Context) ([]byte, error) {
			return nil, errors.New("this kind of key is not supported")
		}}
	}
}

func bind[K keys.MasterKey](label string, r reach, key K, unwrap func(context.Context, K) ([]byte, error)) masterKey {
	return masterKey{label, r, func(ctx context.Context) ([]byte, error) { return unwrap(ctx, key) }}
}

func localReach(configuredKey string) reach {
	if configuredKey != "" {
		return inMemory
	}
	return onHost
}
