// Package migrations embeds the database schema. A released migration is never
// edited: a change is a new file.
package migrations

import (
	"bytes"
	"embed"
)

// SQL holds the goose migrations.
//
//go:embed *.sql
var SQL embed.FS

// NeedsStoppedReplicas reports whether the migration in a file would break a replica that
// is running. Such a file has the line "-- keyward: stop replicas".
func NeedsStoppedReplicas(file string) bool {
	text, err := SQL.ReadFile(file)
	return err == nil && bytes.Contains(text, []byte("\n-- keyward: stop replicas"))
}
