package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/inventory"
	"github.com/editionsync/editionsync/transfer"
	"github.com/editionsync/editionsync/verify"
)

// An auditor reads what a host serves, and changes nothing, so it can run beside syncd.
type auditor struct {
	dir   layout
	tiers []edition.Tier
	sink  io.Writer // gets every byte that is read, so that it can slow them
}

// product lists what is wrong with one served product.
func (a auditor) product(ctx context.Context, g *generation, product string) ([]verify.Finding, error) {
	t := g.Links[product]
	ref := edition.Ref{Product: product, Edition: t.Edition}
	var findings []verify.Finding
	if link, _ := os.Readlink(filepath.Join(a.dir.generation(g.N), product)); link != linkTo(ref) {
		findings = append(findings, verify.Finding{Key: "live/" + product, Problem: "is not a link to " + ref.Dir()})
	}
	m, err := inventory.ReadManifest(ctx, transfer.Documents(transfer.Dir(string(a.dir))), product, t.record())
	if err != nil {
		return append(findings, findingOf(ref.ManifestKey(), err)), ctx.Err()
	}
	for _, f := range m.Files {
		if !slices.Contains(a.tiers, f.Tier) {
			continue
		}
		if err := checkFile(ctx, a.dir.key(m.Key(f)), f, a.sink); err != nil {
			findings = append(findings, findingOf(m.Key(f), err))
		}
	}
	return findings, ctx.Err()
}

func findingOf(key string, err error) verify.Finding {
	if damage, ok := errors.AsType[*edition.Damage](err); ok {
		return verify.Finding{Key: key, Problem: damage.Reason}
	}
	return verify.Finding{Key: key, Problem: err.Error()}
}

// An Audit is what Verify found.
type Audit struct {
	Products int              `json:"product_count"`
	Findings []verify.Finding `json:"findings"`
	Damaged  []string         `json:"damaged_products"`
}

// Verify hashes every file that a host serves, whether or not syncd is running.
func Verify(ctx context.Context, dir string) (Audit, error) {
	l := layout(dir)
	state, g, err := l.inspect()
	if err != nil {
		return Audit{}, err
	}
	a := auditor{dir: l, tiers: state.Tiers, sink: io.Discard}
	audit := Audit{Products: len(g.Links), Findings: []verify.Finding{}, Damaged: []string{}}
	for _, product := range slices.Sorted(maps.Keys(g.Links)) {
		if g.Links[product].Edition == "" {
			continue
		}
		findings, err := a.product(ctx, g, product)
		// A release may have replaced what we were reading, and cleaned up behind us.
		for err == nil && len(findings) > 0 {
			if link, _ := os.Readlink(l.live()); link == generationTarget(g.N) {
				break
			}
			if _, g, err = l.inspect(); err != nil {
				break
			}
			if findings = nil; g.Links[product].Edition != "" {
				findings, err = a.product(ctx, g, product)
			}
		}
		if err != nil {
			return audit, fmt.Errorf("verify %s: %w", product, err)
		}
		if len(findings) > 0 {
			audit.Findings, audit.Damaged = append(audit.Findings, findings...), append(audit.Damaged, product)
		}
	}
	return audit, nil
}
