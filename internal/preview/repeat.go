package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// renderAgain repeats only what could still hide a generated field.
func (c *comparison) renderAgain(ctx context.Context) (err error) {
	r := &c.renders
	r.OldAgain = r.Old
	r.NewAgain = r.New
	if c.differOnlyByValues() {
		return nil
	}
	r.NewAgain, _, err = c.renderSide(ctx, c.next, secondRound, manifestsOnly)
	if err != nil || slices.Equal(r.New, r.NewAgain) {
		return err
	}
	r.OldAgain, _, err = c.renderSide(ctx, c.old, firstRound, manifestsOnly)
	return err
}

// differOnlyByValues reports whether each line of the new render is that of the old one, or that with new values in
// the place of old ones. Then nothing is generated, since that would have come out differently in the two.
func (c *comparison) differOnlyByValues() bool {
	var pairs []string
	for i := range c.next.inputs {
		nextValues := treeOf(c.next, i)
		values.Walk(treeOf(c.old, i), func(p values.Path, old any) {
			switch next := values.At(nextValues, p); old.(type) {
			case string, json.Number:
				if old != "" && old != next {
					pairs = append(pairs, fmt.Sprint(old), fmt.Sprint(next))
				}
			}
		})
	}
	replacer := strings.NewReplacer(pairs...)
	return slices.EqualFunc(c.renders.Old, c.renders.New, func(old, next string) bool {
		return old == next || slices.EqualFunc(strings.Split(old, "\n"), strings.Split(next, "\n"), func(old, next string) bool {
			return old == next || replacer.Replace(old) == next
		})
	})
}

// certificateCall matches a function that generates an RSA key of its own, where it begins a pipeline.
var certificateCall = regexp.MustCompile(`((?:=|\(|\{\{-?) *)(gen(?:CA|SignedCert|SelfSignedCert)) `)

// withQuickKeys has a chart generate ECDSA keys in the place of RSA keys, which can take longer than all the rest of a
// render. A preview shows of either only that it differs every time.
func withQuickKeys(c *fetch.Chart) *fetch.Chart {
	const slow, quick = `genPrivateKey "rsa"`, `genPrivateKey "ecdsa"`
	changed := *c
	changed.Files = slices.Clone(c.Files)
	for i, file := range c.Files {
		generates := func(call string) bool { return bytes.Contains(file.Data, []byte(call)) }
		if strings.Contains(file.Name, "templates/") && slices.ContainsFunc([]string{slow, "genCA ", "SignedCert "}, generates) {
			changed.Files[i].Data = certificateCall.ReplaceAll(bytes.ReplaceAll(file.Data, []byte(slow), []byte(quick)), []byte("${1}"+quick+" | ${2}WithKey "))
		}
	}
	return &changed
}
