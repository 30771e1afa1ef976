package decrypt

import (
	"bytes"
	"errors"

	"golang.org/x/crypto/cryptobyte"
)

// A key file is the magic, a format number, a header record and one record for
// each version of the key. A record is a run of (id, length, value) up to id 0.
const (
	gitCryptKeyMagic  = "\x00GITCRYPTKEY"
	gitCryptKeyFormat = 2

	fieldLabel   = 1 // the key's name in the header, its version elsewhere
	fieldAESKey  = 3
	fieldHMACKey = 5

	gitCryptAESKeySize  = 32
	gitCryptHMACKeySize = 64
)

// These complete the sentence "the git-crypt key …".
var (
	errKeyTruncated = errors.New("is truncated")
	errKeyTooNew    = errors.New("is damaged, or in a format later than git-crypt 0.7's")
)

type gitCryptKey struct{ aes, hmac []byte }

func parseGitCryptKeys(file []byte) ([]gitCryptKey, error) {
	rest, ok := bytes.CutPrefix(file, []byte(gitCryptKeyMagic))
	if !ok {
		return nil, errors.New("is not a git-crypt key file")
	}
	input := cryptobyte.String(rest)
	var format uint32
	if !input.ReadUint32(&format) {
		return nil, errKeyTruncated
	}
	if format != gitCryptKeyFormat {
		return nil, errKeyTooNew
	}
	if _, err := readKeyRecord(&input); err != nil {
		return nil, err
	}
	var keys []gitCryptKey
	for len(keys) == 0 || !input.Empty() {
		key, err := readKeyRecord(&input)
		if err != nil {
			return nil, err
		}
		if len(key.aes) != gitCryptAESKeySize || len(key.hmac) != gitCryptHMACKeySize {
			return nil, errors.New("is damaged")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func readKeyRecord(input *cryptobyte.String) (gitCryptKey, error) {
	var key gitCryptKey
	for {
		var id, length uint32
		var value []byte
		if !input.ReadUint32(&id) {
			return gitCryptKey{}, errKeyTruncated
		}
		if id == 0 {
			return key, nil
		}
		if !input.ReadUint32(&length) || !input.ReadBytes(&value, int(length)) {
			return gitCryptKey{}, errKeyTruncated
		}
		switch {
		case id == fieldAESKey:
			key.aes = value
		case id == fieldHMACKey:
			key.hmac = value
		case id != fieldLabel && id%2 == 1: // An odd id marks a field that a reader may not skip.
			return gitCryptKey{}, errKeyTooNew
		}
	}
}
