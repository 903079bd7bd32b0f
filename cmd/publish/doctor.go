package main

import (
	"github.com/editionsync/editionsync/internal/cli"
	"github.com/editionsync/editionsync/internal/publisher"
)

type doctorVerb struct {
	Fix bool `help:"Advance a CURRENT that lags."`
	dryRun
}

func (doctorVerb) Help() string { return "Example:\n\n  publish -s s3://releases/prod doctor" }

func (v doctorVerb) Run(app *cli.App, p *program) error {
	examine := func(pub *publisher.Publisher) error {
		symptoms, err := pub.Doctor(app.Ctx, v.Fix)
		if err != nil {
			return err
		}
		return app.Result(map[string]any{"symptoms": symptoms, "dry_run": v.DryRun}, func(page *cli.Page) {
			if len(symptoms) == 0 {
				page.Line("nothing needs an operator; to check the editions' files too: publish verify")
			}
			for _, s := range symptoms {
				page.Line("%s: %s", s.Rule, s.Reason)
				if s.Fixed {
					page.Line("  fixed")
				} else if s.Cure != "" {
					page.Line("  cure: %s", s.Cure)
				}
			}
		})
	}
	if v.Fix {
		return p.write(app, versioned{dryRun: v.dryRun}, examine)
	}
	return p.read(app, examine)
}
