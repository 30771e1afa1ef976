package decrypt

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// asUTF8 drops a byte order mark, and converts the UTF-16 that Windows PowerShell redirects to files.
func asUTF8(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(data, []byte("\ufeff"))
	}
	units := make([]uint16, 0, len(data)/2)
	for i := 2; i+1 < len(data); i += 2 {
		units = append(units, order.Uint16(data[i:]))
	}
	return []byte(string(utf16.Decode(units)))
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
