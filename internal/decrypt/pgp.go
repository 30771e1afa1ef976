package decrypt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/getsops/sops/v3/pgp"
)

// pgpKeyring holds the configured keys, unlocked, and what was wrong with the others.
type pgpKeyring struct {
	entities openpgp.EntityList
	problems []string
}

// unwrapPGP does without sops' backend, which reads keys only from disk and prompts.
func (d *Decryptor) unwrapPGP(ctx context.Context, key *pgp.MasterKey) ([]byte, error) {
	switch {
	case d.config.PGPKey != "":
		return d.pgpKeys().decrypt(key.EncryptedKey)
	case d.config.AmbientKeys:
		return decryptWithGPG(ctx, key.EncryptedKey)
	default:
		return nil, errors.New("no PGP key is configured")
	}
}

func (k pgpKeyring) decrypt(armored string) ([]byte, error) {
	block, err := armor.Decode(strings.NewReader(armored))
	if err != nil {
		return nil, errDamagedEntry
	}
	message, err := openpgp.ReadMessage(block.Body, k.entities, nil, nil)
	if errors.Is(err, pgperrors.ErrKeyIncorrect) {
		reasons := k.problems
		if len(k.entities) > 0 {
			reasons = append([]string{"the configured PGP key does not match"}, reasons...)
		}
		return nil, errors.New(strings.Join(reasons, "; "))
	}
	if err != nil || !message.IsEncrypted {
		return nil, errDamagedEntry
	}
	share, err := io.ReadAll(io.LimitReader(message.UnverifiedBody, maxShareRead))
	if err != nil {
		return nil, errDamagedEntry
	}
	return share, nil
}

func parsePGPKeys(text, passphrase string) pgpKeyring {
	var keyring pgpKeyring
	lines := keyLines(text)
	for i, line := range lines {
		if !strings.HasPrefix(line, "-----BEGIN PGP ") {
			continue
		}
		block, _ := armoredBlock(lines[i:])
		entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(block))
		if err != nil {
			keyring.problems = append(keyring.problems, fmt.Sprintf("the block at line %d of the configured PGP key is damaged or unsupported", i+1))
		}
		for _, entity := range entities {
			if err := unlock(entity, passphrase); err != nil {
				keyring.problems = append(keyring.problems, fmt.Sprintf("the configured PGP key %X %v", entity.PrimaryKey.Fingerprint, err))
				continue
			}
			keyring.entities = append(keyring.entities, entity)
		}
	}
	if len(keyring.entities)+len(keyring.problems) == 0 {
		keyring.problems = []string{"the configured PGP key is not armored; export it with `gpg --armor --export-secret-keys`"}
	}
	return keyring
}

func unlock(entity *openpgp.Entity, passphrase string) error {
	switch {
	case entity.PrivateKey == nil:
		return errors.New("is a public key; export it with `gpg --armor --export-secret-keys`")
	case entity.DecryptPrivateKeys([]byte(passphrase)) == nil:
		return nil
	case passphrase == "":
		return errors.New("is protected by a passphrase, and none is configured")
	default:
		return errors.New("does not open with the configured passphrase")
	}
}

// decryptWithGPG succeeds with a protected key only if the agent has its passphrase cached.
func decryptWithGPG(ctx context.Context, armored string) ([]byte, error) {
	share, stderr, err := runDetached(ctx, []string{
		cmp.Or(os.Getenv(pgp.SopsGpgExecEnv), "gpg"),
		"--batch", "--no-tty", "--pinentry-mode", "error", "--quiet", "--skip-verify", "--output", "-", "--decrypt",
	}, armored)
	switch {
	case err == nil:
		return share, nil
	case len(stderr) == 0:
		return nil, fmt.Errorf("no PGP key is configured, and gpg is no help: %w", err)
	default:
		return nil, fmt.Errorf("gpg, which may not ask for a passphrase, says: %s", stderr)
	}
}
