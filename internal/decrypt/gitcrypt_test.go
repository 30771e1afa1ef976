package decrypt

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

const (
	gitCryptPlain = "token: CANARY-gitcrypt-c60b\n"
	// An unnamed key's header is the magic, the format number and an end marker.
	keyHeaderSize = len(gitCryptKeyMagic) + 8
)

func unlockWith(key, file string) (string, error) {
	plain, err := New(Config{GitCryptKey: []byte(key)}).GitCrypt([]byte(file))
	return string(plain), err
}

func withHeaderField(key string, id byte) string {
	return key[:keyHeaderSize-4] + "\x00\x00\x00" + string(id) + "\x00\x00\x00\x01x" + key[keyHeaderSize-4:]
}

func TestGitCrypt(t *testing.T) {
	key, other, file := fixture(t, "git-crypt.key"), fixture(t, "git-crypt-other.key"), fixture(t, "git-crypt.yaml")
	// git-crypt reads files with several versions but has no command to make one.
	asVersion1 := func(key string) string {
		entry := []byte(key[keyHeaderSize:])
		entry[11] = 1
		return key[:keyHeaderSize] + string(entry)
	}
	var numbers strings.Builder
	for i := range 2000 {
		fmt.Fprintln(&numbers, i+1)
	}
	for name, c := range map[string]struct{ key, file, want string }{
		"default key":        {key, file, gitCryptPlain},
		"named key":          {fixture(t, "git-crypt-named.key"), fixture(t, "git-crypt-named.txt"), numbers.String()},
		"newer version":      {asVersion1(key) + other[keyHeaderSize:], file, gitCryptPlain},
		"older version":      {asVersion1(other) + key[keyHeaderSize:], file, gitCryptPlain},
		"skippable field":    {withHeaderField(key, 8), file, gitCryptPlain},
		"unlocked":           {key, "a: 1\n", "a: 1\n"},
		"unlocked, no key":   {"", "a: 1\n", "a: 1\n"},
		"unlocked, junk key": {"junk", "a: 1\n", "a: 1\n"},
		"empty":              {"", "", ""},
	} {
		if got, err := unlockWith(c.key, c.file); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestGitCryptKeyFaults(t *testing.T) {
	key, file := fixture(t, "git-crypt.key"), fixture(t, "git-crypt.yaml")
	if _, err := unlockWith("", file); !errors.Is(err, ErrNoGitCryptKey) {
		t.Errorf("got %v, want ErrNoGitCryptKey", err)
	}
	for reason, key := range map[string]string{
		"locked with another key":  fixture(t, "git-crypt-other.key"),
		"not a git-crypt key file": "CANARY",
		"format later than":        withHeaderField(key, 9),
		"is damaged":               key + "\x00\x00\x00\x00",
	} {
		_, err := unlockWith(key, file)
		wantError(t, err, reason)
	}
	for n := len(gitCryptKeyMagic); n < len(key); n++ {
		_, err := unlockWith(key[:n], file)
		wantError(t, err, "key is truncated")
	}
}

func TestGitCryptFileFaults(t *testing.T) {
	key, file := fixture(t, "git-crypt.key"), fixture(t, "git-crypt.yaml")
	for n := 1; n < len(file); n++ {
		reason := "integrity check failed"
		if n < gitCryptHeaderSize {
			reason = "truncated inside its header"
		}
		_, err := unlockWith(key, file[:n])
		wantError(t, err, reason)
	}
	for i := len(gitCryptMagic); i < len(file); i++ {
		changed := []byte(file)
		changed[i] ^= 1
		_, err := unlockWith(key, string(changed))
		wantError(t, err, "integrity check failed")
	}
}

func FuzzGitCrypt(f *testing.F) {
	locked := []byte(fixture(f, "git-crypt.yaml"))
	for _, name := range []string{"git-crypt.key", "git-crypt-other.key", "git-crypt-named.key"} {
		for _, file := range [][]byte{locked, locked[:gitCryptHeaderSize], locked[:4], []byte("a: 1\n")} {
			f.Add([]byte(fixture(f, name)), file)
		}
	}
	f.Fuzz(func(t *testing.T, key, file []byte) {
		plain, err := New(Config{GitCryptKey: key}).GitCrypt(file)
		switch {
		case Detect(file) != FormatGitCrypt:
			if err != nil || !bytes.Equal(plain, file) {
				t.Errorf("plain input came back as %q, %v", plain, err)
			}
		case err != nil:
			if plain != nil {
				t.Errorf("a result beside the error %v", err)
			}
		case string(plain) != gitCryptPlain: // Anything else would be a forged HMAC.
			t.Errorf("accepted %q", plain)
		}
	})
}
