// Package migrations embeds the database schema. A released migration is never
// edited: a change is a new file.
package migrations

import "embed"

// SQL holds the goose migrations.
//
//go:embed *.sql
var SQL embed.FS
