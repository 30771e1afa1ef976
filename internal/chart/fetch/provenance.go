package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"sigs.k8s.io/yaml"
)

// verify checks that a key in the keyring signed this name and digest. Helm's
// own check takes only files on disk.
func verify(provenance func() ([]byte, error), keyring, name, digest string) error {
	keys, err := readKeyring(keyring)
	if err != nil {
		return err
	}
	text, err := provenance()
	if err != nil {
		return fmt.Errorf("no provenance file: %w", err)
	}
	signed, _ := clearsign.Decode(text)
	if signed == nil {
		return errors.New("the provenance file holds no signed message")
	}
	if _, err := signed.VerifySignature(keys, nil); err != nil {
		return fmt.Errorf("the provenance file is not validly signed by a key in the keyring: %w", err)
	}
	// The message is Chart.yaml and then, as a second document, the digests.
	_, second, _ := bytes.Cut(signed.Plaintext, []byte("\n...\n"))
	var digests struct {
		Files map[string]string `json:"files"`
	}
	if err := yaml.Unmarshal(second, &digests); err != nil {
		return fmt.Errorf("the provenance file is malformed: %w", err)
	}
	want, ok := digests.Files[name]
	if !ok {
		return fmt.Errorf("the provenance file is not for %s", name)
	}
	if want != digest {
		return fmt.Errorf("the archive has the digest %s, but %s was signed", digest, want)
	}
	return nil
}

func readKeyring(path string) (openpgp.EntityList, error) {
	if path == "" {
		folder := os.Getenv("GNUPGHOME")
		if folder == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, errors.New("no keyring is set")
			}
			folder = filepath.Join(home, ".gnupg")
		}
		path = filepath.Join(folder, "pubring.gpg")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w. Set keyring to a file written by `gpg --export`", err)
	}
	read := openpgp.ReadKeyRing
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("-----BEGIN")) {
		read = openpgp.ReadArmoredKeyRing
	}
	keys, err := read(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a keyring as `gpg --export` writes it: %w", path, err)
	}
	return keys, nil
}
