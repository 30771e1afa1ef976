package decrypt

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // git-crypt's format prescribes HMAC-SHA1.
	"errors"
	"fmt"
)

// A locked file is the magic, a nonce, and the content under AES-256-CTR.
// The nonce is also the check value: the start of the plaintext's HMAC.
const (
	gitCryptMagic      = "\x00GITCRYPT\x00"
	gitCryptNonceSize  = 12
	gitCryptHeaderSize = len(gitCryptMagic) + gitCryptNonceSize
)

// GitCrypt decrypts a git-crypt file. Plain input is what an unlocked checkout
// holds, and is returned as it is.
func (d *Decryptor) GitCrypt(data []byte) ([]byte, error) {
	switch {
	case !hasGitCryptMagic(data):
		return data, nil
	case len(data) < gitCryptHeaderSize:
		return nil, errors.New("the git-crypt file is truncated inside its header; check it out again")
	case len(d.config.GitCryptKey) == 0:
		return nil, fmt.Errorf("%w; run `git-crypt unlock`, or configure the key from `git-crypt export-key`", ErrNoGitCryptKey)
	}
	keys, err := parseGitCryptKeys(d.config.GitCryptKey)
	if err != nil {
		return nil, fmt.Errorf("the git-crypt key %w; use the file that `git-crypt export-key` writes", err)
	}

	nonce, ciphertext := data[len(gitCryptMagic):gitCryptHeaderSize], data[gitCryptHeaderSize:]
	var counter [aes.BlockSize]byte
	copy(counter[:], nonce)
	plain := make([]byte, len(ciphertext))
	// A file does not record which version of the key locked it.
	for _, key := range keys {
		block, err := aes.NewCipher(key.aes)
		if err != nil {
			return nil, fmt.Errorf("the git-crypt key is unusable: %w", err)
		}
		cipher.NewCTR(block, counter[:]).XORKeyStream(plain, ciphertext)
		mac := hmac.New(sha1.New, key.hmac)
		mac.Write(plain)
		if hmac.Equal(mac.Sum(nil)[:gitCryptNonceSize], nonce) {
			return plain, nil
		}
	}
	return nil, errors.New("the git-crypt integrity check failed: the file was locked with another key, " +
		"or it was changed or truncated afterwards (converting its line endings does that)")
}

// hasGitCryptMagic also accepts a file cut off inside the magic, which must not pass for plain.
func hasGitCryptMagic(data []byte) bool {
	return len(data) > 0 && startsLike(data, gitCryptMagic)
}
