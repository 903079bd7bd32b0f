// Package publisher holds the publishing operations.
package publisher

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/commit"
	"github.com/editionsync/editionsync/internal/interrupt"
	"github.com/editionsync/editionsync/internal/signature"
	"github.com/editionsync/editionsync/inventory"
	"github.com/editionsync/editionsync/transfer"
)

// DefaultConcurrency keeps a link with tens of milliseconds of latency busy.
const DefaultConcurrency = 16

// Config says how a Publisher works. Only Store is required.
type Config struct {
	Store       transfer.Store
	Actor       string
	Reason      string // for the root; each operation has a default
	DryRun      bool   // judge everything, and write nothing
	NoPacks     bool
	Signer      *signature.Signer // nil signs nothing
	Trust       signature.Trust   // other keys whose versions and manifests to build on
	Concurrency int
	Meter       *transfer.Meter
	Cache       string // a directory that keeps leaves between runs, or empty
	Now         func() time.Time
	Sleep       func(context.Context, time.Duration) error
	Log         *slog.Logger
}

// A Publisher works on one store.
type Publisher struct {
	Config
	docs   inventory.Source
	writer *commit.Writer
}

// New fills in the defaults. It makes no request.
func New(c Config) *Publisher {
	c.Actor = cmp.Or(c.Actor, localActor())
	c.Concurrency = cmp.Or(c.Concurrency, DefaultConcurrency)
	c.Meter = cmp.Or(c.Meter, &transfer.Meter{})
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Sleep == nil {
		c.Sleep = interrupt.Sleep
	}
	docs := transfer.Documents(c.Store)
	writer := &commit.Writer{Reader: commit.NewReader(docs, c.Concurrency), Store: c.Store, Actor: c.Actor, Now: c.Now, Log: c.Log}
	writer.Cache, writer.Signer, writer.Trust = c.Cache, c.Signer, c.Trust
	return &Publisher{Config: c, docs: docs, writer: writer}
}

// An Outcome says what an operation did to the Inventory.
type Outcome struct {
	Seq     int64  `json:"seq"`     // the head afterwards
	Changed bool   `json:"changed"` // whether a version was written, or would be
	DryRun  bool   `json:"dry_run"`
	Moves   []Move `json:"moves"`
}

// A Move is one edition's change of state.
type Move struct {
	edition.Ref
	From      inventory.State `json:"from"`
	To        inventory.State `json:"to"`
	ReleaseAt edition.Time    `json:"release_at"`
}

func movesOf(changes []inventory.Change) []Move {
	moves := []Move{}
	for _, change := range changes {
		for _, e := range change.Entries {
			move := Move{Ref: edition.Ref{Product: change.ProductID, Edition: e.EditionID}, From: e.From, To: e.To}
			if e.Entry != nil {
				move.ReleaseAt = e.Entry.ReleaseAt
			}
			moves = append(moves, move)
		}
	}
	return moves
}

// commit writes one version, or on a dry run only judges it.
func (p *Publisher) commit(ctx context.Context, kind string, change commit.Change) (Outcome, error) {
	out := Outcome{DryRun: p.DryRun, Moves: []Move{}}
	var last *commit.Draft
	labelled := p.labelled(kind, func(d *commit.Draft) error {
		last, out.Seq = d, d.Base.Root().Seq
		if err := change(d); err != nil {
			return err
		}
		return stillHeld(ctx)
	})
	write := p.writer.Commit
	if p.DryRun {
		write = p.rehearse
	}
	version, err := write(ctx, labelled)
	if err != nil || version == nil {
		return out, err
	}
	out.Seq, out.Changed, out.Moves = version.Seq, true, movesOf(version.Changes)
	p.warnOfStale(last)
	return out, nil
}

// labelled gives a change its event. The operator's reason comes before the operation's own.
func (p *Publisher) labelled(kind string, change commit.Change) commit.Change {
	return func(d *commit.Draft) error {
		err := change(d)
		d.Kind, d.Reason = kind, cmp.Or(p.Reason, d.Reason)
		return err
	}
}

// rehearse is Commit without the writes.
func (p *Publisher) rehearse(ctx context.Context, change commit.Change) (*inventory.Version, error) {
	draft, err := p.writer.Draft(ctx)
	if err != nil {
		return nil, err
	}
	if err := change(draft); err != nil || !draft.Changed() {
		return nil, err
	}
	built, err := p.writer.Judge(ctx, draft)
	if err != nil {
		return nil, err
	}
	return built.Version, nil
}
