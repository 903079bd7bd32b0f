package publisher

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/commit"
	"github.com/editionsync/editionsync/inventory"
	"github.com/editionsync/editionsync/transfer"
)

// An upload is an edition to copy into the store.
type upload struct {
	from   transfer.Getter
	sealed edition.Sealed
	// missing, if set, is told of a file that the source lacks, and the upload is dropped.
	missing func(key string)
}

// upload copies editions, and returns the bytes sent. The editions of one product go one after
// another, because they share data files. held is the store's head.
func (p *Publisher) upload(ctx context.Context, held *commit.Snapshot, uploads []upload) (int64, error) {
	for _, u := range uploads {
		for _, f := range u.sealed.Files {
			if err := transfer.CheckKey(p.Store, u.sealed.Key(f)); err != nil {
				return 0, err
			}
		}
	}
	if p.DryRun {
		return 0, nil
	}
	before := p.Meter.Done.Load()
	byProduct := map[string][]upload{}
	for _, u := range uploads {
		byProduct[u.sealed.ProductID] = append(byProduct[u.sealed.ProductID], u)
		for _, f := range u.sealed.Files {
			p.Meter.Total.Add(f.Size)
		}
	}
	copier := transfer.NewCopier(p.Store, p.Concurrency, p.Meter)
	packer := p.newPacker(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.Concurrency)
	for product, chain := range byProduct {
		group.Go(func() error {
			base, err := p.baseOf(ctx, held.Leaves[product], chain[0].sealed)
			if err != nil {
				return err
			}
			for _, u := range chain {
				err := packer.beside(ctx, u, base, func(ctx context.Context) error {
					return copier.Edition(ctx, p.signing(u.from, u.sealed), u.sealed, base.Manifest)
				})
				if key, ok := missingKey(err); ok && u.missing != nil {
					u.missing(key)
					continue
				} else if err != nil {
					return err
				}
				p.Log.Debug("uploaded", "edition", u.sealed.Ref())
				base = u.sealed
			}
			return nil
		})
	}
	err := group.Wait()
	return p.Meter.Done.Load() - before, err
}

// baseOf is the recorded edition that m was built on, if the store has it. Its data files need no second check.
func (p *Publisher) baseOf(ctx context.Context, leaf *inventory.Leaf, m edition.Sealed) (edition.Sealed, error) {
	entry, ok := leaf.Entry(m.Previous)
	if !ok {
		return edition.Sealed{}, nil
	}
	base, err := inventory.ReadManifest(ctx, p.docs, m.ProductID, entry.Record)
	if _, ok := errors.AsType[*edition.Damage](err); ok {
		return edition.Sealed{}, nil
	}
	return base, err
}

func missingKey(err error) (string, bool) {
	if damage, ok := errors.AsType[*edition.Damage](err); ok && damage.IsMissing() {
		return damage.Key, true
	}
	return "", false
}
