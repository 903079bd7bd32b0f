package mirror

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/inventory"
)

// Health is what a running host tells the outside. It names no embargoed edition.
type Health struct {
	Ready      bool           `json:"ready"` // it serves a verified version, and knows of no damage to it
	Stale      bool           `json:"stale"` // it has not had a good poll for some time
	Stuck      bool           `json:"stuck"` // its loop has stopped turning
	CatalogID  string         `json:"catalog_id"`
	Generation int64          `json:"generation"`
	Serving    inventory.Mark `json:"serving"`
	Head       inventory.Mark `json:"head"`
	Behind     int64          `json:"versions_behind"`
	AtHead     bool           `json:"at_head"`
	Detached   bool           `json:"detached"`
	Reloading  bool           `json:"reloading"` // --exec-after, or else the webhook, has yet to succeed
	Pin        *Pin           `json:"pin"`
	LastPoll   time.Time      `json:"last_good_poll,omitzero"`
	Count      int            `json:"product_count"`

	Fetching int      `json:"fetching"`      // editions
	Fetched  int64    `json:"fetched_bytes"` // of those
	ToFetch  int64    `json:"fetch_total_bytes"`
	Problems []string `json:"problems"`

	Switches []Switch   `json:"recent_switches"` // oldest first, since the start
	Errors   []Incident `json:"recent_errors"`

	Totals Totals `json:"-"`
}

// Totals are for metrics and the fleet's report.
type Totals struct {
	PollAge    time.Duration // since the start, if no poll has succeeded
	Downloaded int64         // bytes of editions, as they came over the network
	Switches   int64
	Failures   map[string]int64 // problems that have arisen, by cause
	Standing   map[string]int64 // and those that have not cleared
	Next       Upcoming
}

// Upcoming is the next release: the embargoed editions with the earliest release time, or all if none has one.
type Upcoming struct {
	Editions   int `json:"editions"`
	Prefetched int `json:"prefetched"`
}

// A Switch is one move of the live link.
type Switch struct {
	At         time.Time `json:"at"`
	Seq        int64     `json:"seq"`
	Epoch      int64     `json:"restore_epoch"`
	Generation int64     `json:"generation"`
	Changed    int       `json:"changed"`                 // products
	Delay      *float64  `json:"delay_seconds,omitempty"` // since the root was written; nil for a first sync or a partial version
}

// An Incident is a problem, when it arose.
type Incident struct {
	At      time.Time `json:"at"`
	Cause   string    `json:"cause"`
	Problem string    `json:"problem"`
}

// Causes are all the values of an Incident's Cause.
var Causes = []string{"store", "damage", "disk", "signature", "refused", "veto", "hook"}

// A storeError came from a poll, although a directory store's errors look like those of our own disk.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// causeOf is empty for a pin, which is no fault.
func causeOf(err error) string {
	_, isHook := errors.AsType[hookError](err)
	_, isDamage := errors.AsType[*edition.Damage](err)
	_, isStore := errors.AsType[storeError](err)
	_, isPath := errors.AsType[*fs.PathError](err)
	_, isLink := errors.AsType[*os.LinkError](err)
	refusal, refused := errors.AsType[*edition.Refusal](err)
	switch {
	case isHook:
		return "hook"
	case isDamage:
		return "damage"
	case !refused && !isStore && (isPath || isLink || errors.Is(err, errNoSpace)):
		return "disk"
	case !refused:
		return "store"
	}
	switch refusal.Rule {
	case "pinned":
		return ""
	case "veto":
		return "veto"
	case "unsigned", "untrusted-key", "signature":
		return "signature"
	}
	return "refused"
}

const (
	recentLimit = 20
	// A turn can wait for the retries of a store, or for a slow disk to take gigabytes.
	stuckAfter = 10 * time.Minute
)

// recent adds to a list without changing what an earlier Health holds of it.
func recent[T any](list []T, item T) []T {
	return append(slices.Clone(list[max(len(list)+1-recentLimit, 0):]), item)
}

// A vitals is what the loop keeps for Health.
type vitals struct {
	started    time.Time
	history    Health // the lists and totals
	health     atomic.Pointer[Health]
	busySince  atomic.Int64 // 0 while the loop waits
	fetchedTo  atomic.Int64 // the meter's reading when nothing was being fetched
	downloaded atomic.Int64
}

// beat shows that the loop is getting on.
func (m *Mirror) beat() { m.busySince.Store(m.Now().UnixNano()) }

// Health may be called from any goroutine, and never waits for the loop.
func (m *Mirror) Health() Health {
	h := *m.health.Load()
	h.Totals.PollAge = m.Now().Sub(m.started)
	if !h.LastPoll.IsZero() {
		h.Totals.PollAge = m.Now().Sub(h.LastPoll)
		h.LastPoll = h.LastPoll.UTC()
	}
	h.Stale = h.Totals.PollAge > max(3*m.Interval, time.Minute)
	since := m.busySince.Load()
	h.Stuck = since != 0 && m.Now().Sub(time.Unix(0, since)) > stuckAfter
	if base := m.fetchedTo.Load(); h.Fetching > 0 {
		h.Fetched, h.ToFetch = m.Meter.Done.Load()-base, m.Meter.Total.Load()-base
	}
	h.Totals.Downloaded = m.downloaded.Load()
	return h
}

// Live is the generation that is served, and its editions. It may be called from any goroutine.
func (m *Mirror) Live() (int64, map[string]edition.ID) {
	g := m.shown.Load()
	return g.N, g.editions()
}

// publishHealth ends a turn.
func (m *Mirror) publishHealth(problems []error, jobs census) {
	h, a := &m.history, m.reporter.latest
	h.Totals.Failures, h.Totals.Standing = maps.Clone(h.Totals.Failures), map[string]int64{}
	standing := map[string]bool{}
	for _, err := range problems {
		cause, text := causeOf(err), explain(err)
		if cause != "" && !standing[text] {
			if h.Totals.Standing[cause]++; !m.reporter.standing[text] {
				h.Totals.Failures[cause]++
				h.Errors = recent(h.Errors, Incident{m.Now().UTC(), cause, text})
			}
		}
		standing[text] = true
	}
	m.reporter.standing = standing
	if a.Fetching == 0 {
		m.fetchedTo.Store(m.Meter.Done.Load())
	}
	now, g, head := *h, m.serving, m.state.Floor.Mark
	now.Ready = g.N > 0 && !slices.ContainsFunc(jobs.failed, func(j job) bool { return j.purpose == forRepair })
	now.CatalogID, now.Generation, now.Serving, now.Head, now.Behind = m.state.Floor.CatalogID, g.N, g.Root, head, versionsBehind(g.Root, head)
	now.AtHead, now.Detached, now.Reloading, now.Pin, now.Count = atHead(m.state, g, a), g.Detached, m.reloading(), m.pin, len(g.Links)
	now.LastPoll, now.Fetching, now.Problems = a.LastPoll, a.Fetching, a.Problems
	if m.goal != nil {
		for _, t := range m.goal.next {
			if now.Totals.Next.Editions++; jobs.isReady(t) {
				now.Totals.Next.Prefetched++
			}
		}
	}
	m.health.Store(&now)
}

// versionsBehind counts a restore as one version at least, since seqs of two epochs do not compare.
func versionsBehind(serving, head inventory.Mark) int64 {
	if serving.Epoch != head.Epoch {
		return max(head.Seq-serving.Seq, 1)
	}
	return head.Seq - serving.Seq
}

func (m *Mirror) noteSwitch(next *generation) {
	s := Switch{At: m.Now().UTC(), Seq: next.Root.Seq, Epoch: next.Root.Epoch, Generation: next.N, Changed: len(next.moved)}
	if m.serving.N > 0 && !next.Detached {
		s.Delay = new(max(s.At.Sub(next.written).Seconds(), 0))
	}
	m.history.Switches = recent(m.history.Switches, s)
	m.history.Totals.Switches++
}
