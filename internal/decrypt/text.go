package decrypt

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// asUTF8 drops a byte order mark, and converts the UTF-16 that Windows PowerShell redirects to files.
func asUTF8(data []byte) []byte {
	// The decoder replaces what is malformed, and so cannot fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// withLF undoes a conversion to CRLF. It leaves mixed endings alone, because
// there a CR can be part of an unencrypted dotenv value, which the MAC covers.
func withLF(text []byte) []byte {
	if bytes.Count(text, []byte("\r\n")) != bytes.Count(text, []byte("\n")) {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// keyLines splits key text into lines, without what a heredoc or an editor adds around them.
func keyLines(text string) []string {
	lines := strings.Split(string(asUTF8([]byte(text))), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}

// armoredBlock returns the block that begins at lines[0], and how many lines it takes.
func armoredBlock(lines []string) (block string, length int) {
	length = len(lines)
	for i, line := range lines {
		if strings.HasPrefix(line, "-----END ") {
			length = i + 1
			break
		}
	}
	return strings.Join(lines[:length], "\n") + "\n", length
}
