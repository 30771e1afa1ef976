package decrypt

import "bytes"

// Format names a kind of encryption, spelt as in a source's decrypt key.
type Format string

// The formats that Detect tells apart.
const (
	FormatNone     Format = ""
	FormatSOPS     Format = "sops"
	FormatGitCrypt Format = "git-crypt"
)

var sopsValueStart = []byte("ENC[AES256_GCM,")

// Detect reports how data is encrypted, in linear time and without parsing it.
// It knows SOPS by its encrypted values, of which the MAC is always one, so a
// file that has lost its metadata still counts and a mere sops key does not.
func Detect(data []byte) Format {
	switch {
	case hasGitCryptMagic(data):
		return FormatGitCrypt
	case hasSOPSValue(asUTF8(data)):
		return FormatSOPS
	default:
		return FormatNone
	}
}

func hasSOPSValue(text []byte) bool {
	if !bytes.Contains(text, sopsValueStart) {
		return false
	}
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		// sops encrypts a comment as a whole; ciphertext further into one was commented out.
		if comment := bytes.TrimLeft(line, "#; "); len(comment) < len(line) {
			if !bytes.HasPrefix(comment, sopsValueStart) {
				continue
			}
			line = comment
		}
		for {
			before, after, found := bytes.Cut(line, sopsValueStart)
			if !found {
				break
			}
			if precedesValue(before) && continuesAsCiphertext(after) {
				return true
			}
			line = after
		}
	}
	return false
}

// precedesValue tells the start of a value from the middle of a sentence.
func precedesValue(text []byte) bool {
	text = bytes.TrimRight(text, " \t\"'")
	return len(text) == 0 || bytes.ContainsAny(text[len(text)-1:], ":=-,[")
}

// continuesAsCiphertext accepts "data:BASE64,iv:" and any truncation of it.
func continuesAsCiphertext(text []byte) bool {
	const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	if !startsLike(text, "data:") {
		return false
	}
	_, text, _ = bytes.Cut(text, []byte(":"))
	return startsLike(bytes.TrimLeft(text, base64Alphabet), ",iv:")
}

// startsLike reports whether data and prefix agree until one of them ends.
func startsLike(data []byte, prefix string) bool {
	n := min(len(data), len(prefix))
	return string(data[:n]) == prefix[:n]
}
