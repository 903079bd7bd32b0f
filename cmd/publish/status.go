package main

import (
	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/cli"
	"github.com/editionsync/editionsync/internal/publisher"
	"maps"
	"slices"
)

type statusVerb struct{}

func (statusVerb) Help() string { return "Example:\n\n  publish -s s3://releases/prod status" }

func (statusVerb) Run(app *cli.App, p *program) error {
	return p.read(app, func(pub *publisher.Publisher) error {
		status, err := pub.Status(app.Ctx)
		if err != nil {
			return err
		}
		return app.Result(status, func(page *cli.Page) { printStatus(page, status) })
	})
}

func printStatus(page *cli.Page, s publisher.Status) {
	page.Brief()
	page.Row("catalog", s.CatalogID)
	if s.Seq == 0 {
		page.Row("version", "none yet")
		return
	}
	page.Line("version  %d of epoch %d, written %s", s.Seq, s.Epoch, s.CreatedAt)
	if s.Embargo {
		page.Row("embargo", "on: new editions are recorded embargoed")
	}
	for _, warning := range s.Warnings {
		page.Row("warning", warning)
	}
	marks := map[edition.ID]string{}
	for _, stale := range s.Stale {
		marks[stale.Edition] = ", " + stale.Rule
	}
	if len(marks) > 0 {
		page.Row("stale", cli.Count(len(marks), "edition")+"; see: publish doctor")
	}
	// What is about to change or is down comes first, since thousands of live editions may follow.
	var down, live [][]any
	waiting := map[edition.Time][][]any{}
	for _, product := range s.Products {
		if len(product.Live) == 0 && len(product.Embargoed) == 0 {
			down = append(down, []any{product.Product, "-", "-", "none live"})
		}
		for _, r := range product.Live {
			live = append(live, []any{product.Product, r.EditionID, r.SchemaVersion, "live" + marks[r.EditionID]})
		}
		for _, r := range product.Embargoed {
			waiting[r.ReleaseAt] = append(waiting[r.ReleaseAt], []any{"  " + product.Product, r.EditionID, r.SchemaVersion + marks[r.EditionID]})
		}
	}
	row := func(cells []any) { page.Row(cells...) }
	for _, at := range slices.Sorted(maps.Keys(waiting)) {
		until := "released by hand"
		if at != "" {
			until = fromNow(at)
		}
		section(page, cli.Count(len(waiting[at]), "edition")+" embargoed until "+until+":", waiting[at], row)
	}
	if live = append(down, live...); len(live) > 0 {
		page.Line("")
		page.Row("PRODUCT", "EDITION", "SCHEMA", "STATE")
	}
	cli.List(page, live, row)
}
