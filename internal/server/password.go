package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxPasswordFile = 4 << 10

// readPassword returns the one line in a file, without the white space and the byte order mark that editors add.
func readPassword(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("the password file: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxPasswordFile+1), textunicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", fmt.Errorf("the password file: %w", err)
	}
	password, err := parsePassword(string(text))
	if err != nil {
		return "", fmt.Errorf("the password file %s %w", path, err)
	}
	return password, nil
}

func parsePassword(text string) (string, error) {
	password := strings.TrimSpace(text)
	switch {
	case len(text) > maxPasswordFile/4:
		return "", errors.New("is larger than 1 KiB. It must hold only the password")
	case password == "":
		return "", errors.New("is empty. Write the password into it")
	case strings.ContainsAny(password, "\r\n"):
		return "", errors.New("has more than one line. It must hold only the password")
	case !utf8.ValidString(password) || strings.ContainsFunc(password, unicode.IsControl):
		return "", errors.New("is not plain text. Save it as UTF-8")
	default:
		return password, nil
	}
}

// samePassword takes the same time wherever the two differ. It trims what was
// sent, since Argo CD sends a Secret's value with any line break that it has.
func samePassword(sent, password string) bool {
	a := sha256.Sum256([]byte(strings.TrimSpace(strings.TrimPrefix(sent, "\ufeff"))))
	b := sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
