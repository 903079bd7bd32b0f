package lake

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/document"
	"github.com/editionsync/editionsync/internal/lake/duck"
)

// A store is what metadata.duckdb says about its edition.
type store struct {
	schemaVersion   string
	previous        edition.ID
	kind            string
	partialOf       map[string]string
	datasets        int64
	tables          map[string]bool // false for one that has no rows
	hasAvailability bool            // store schemas before 2.49 lack the tables
}

const rebuild = "build the edition again with statcatlib or sdmxlib"

func readStore(ctx context.Context, db *duck.DB, id edition.ID) (store, error) {
	tables, err := db.Tables(ctx, storeCatalog)
	if err != nil {
		return store{}, err
	}
	has := func(name string) bool { _, ok := tables[name]; return ok }
	for _, name := range []string{"sdmx._meta", "sdmx.artefact", "sdmx.artefact_ref", "sdmx.dataflow_binding"} {
		if !has(name) {
			return store{}, edition.Refuse("metadata", "%s has no table %s", MetadataName, name).WithCure(rebuild)
		}
	}
	query := "SELECT 'sdmx.' || key, value FROM metadata.sdmx._meta"
	if has("statcat._meta") { // sdmxlib alone makes no statcat schema
		query += " UNION ALL SELECT 'statcat.' || key, value FROM metadata.statcat._meta"
	}
	meta := map[string]string{}
	var key, value string
	if err := db.Each(ctx, query, []any{&key, &value}, func() { meta[key] = value }); err != nil {
		return store{}, err
	}
	s, err := parseMeta(meta, id)
	if err == nil && has("statcat.dataset") {
		err = db.Row(ctx, "SELECT count(*) FROM metadata.statcat.dataset", &s.datasets)
	}
	s.tables = tables
	s.hasAvailability = has("sdmx.availability") && has("sdmx.availability_value")
	return s, err
}

// parseMeta judges the two _meta tables, whose keys come with their schema in front.
func parseMeta(meta map[string]string, id edition.ID) (store, error) {
	s := store{
		schemaVersion: meta["sdmx.schema_version"],
		previous:      edition.ID(meta["sdmx.previous"]),
		kind:          cmp.Or(meta["statcat.product_kind"], "data"),
	}
	_, filling := meta["statcat.fill_in_progress"]
	switch {
	case meta["sdmx.edition_id"] != string(id):
		return s, edition.Refuse("id", "sdmx._meta has the edition_id %.80q, which is not its folder's name", meta["sdmx.edition_id"]).
			WithCure("start each edition with the builder, not by copying or renaming a folder")
	case s.previous != "" && (s.previous.Check() != nil || s.previous == id):
		return s, edition.Refuse("previous", "sdmx._meta has the previous %.80q, which is not another edition's id", s.previous).WithCure(rebuild)
	case s.schemaVersion == "":
		return s, edition.Refuse("metadata", "sdmx._meta has no schema_version").WithCure(rebuild)
	case s.kind != "data" && s.kind != "structure":
		return s, edition.Refuse("kind", "statcat._meta has the product_kind %.40q, not data or structure", s.kind).WithCure(rebuild)
	case !strings.HasPrefix(cmp.Or(meta["statcat.schema_version"], "2."), "2."):
		return s, edition.Refuse("metadata", "statcat._meta has the schema_version %.40q, and this program reads 2.x", meta["statcat.schema_version"]).WithCure(rebuild)
	case filling:
		return s, edition.Refuse("fill-in-progress", "statcat._meta says that a fill of dataflows has not finished, so partial_of may lack a cut").
			WithCure("let the builder finish, or run the fill again")
	}
	valid := json.Unmarshal([]byte(cmp.Or(meta["statcat.partial_of"], "{}")), &s.partialOf) == nil
	for _, fingerprint := range s.partialOf {
		valid = valid && document.IsHex(fingerprint, 64)
	}
	if !valid {
		return s, edition.Refuse("metadata", "partial_of in statcat._meta is not a JSON object of fingerprints").WithCure(rebuild)
	}
	return s, nil
}
