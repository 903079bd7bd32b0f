package publisher

import "github.com/editionsync/editionsync/internal/commit"

// These warn of what a draft does to other editions. They are advice, so nothing in them stops a commit.

func (p *Publisher) warnOfRefusals(d *commit.Draft) { p.warn("a release will be refused", d.Foresee) }

func (p *Publisher) warnOfStale(d *commit.Draft) {
	if d.MovesStructures() {
		p.warn("this version leaves editions stale", d.Stale)
	}
}

// warn logs one line however many editions there are.
func (p *Publisher) warn(what string, find func() ([]commit.Refused, error)) {
	if found, err := find(); err != nil {
		p.Log.Warn("the effect on other editions is unknown", "error", err)
	} else if len(found) > 0 {
		p.Log.Warn(what+"; see: publish doctor", "editions", len(found), "rule", found[0].Rule, "first", found[0].Reason)
	}
}
