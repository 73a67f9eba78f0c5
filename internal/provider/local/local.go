// Package local is the built-in provider: a whole license server on Postgres.
// Each consumer is an account of its own.
package local

import (
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Provider is the license.Provider of one consumer.
type Provider struct {
	db         *postgres.DB
	batches    *batches
	consumerID string
}

// Features implements license.Provider.
func (p Provider) Features() license.Features { return license.AllFeatures(p) }

// New returns the provider for a consumer's licenses. A server uses Registry.Provider instead.
func New(db *postgres.DB, consumerID string) Provider {
	return Provider{db: db, batches: newBatches(db), consumerID: consumerID}
}

// withKey is the query for some columns of a consumer's license that has a key. The other arguments are SQL
// expressions. The key as it was typed wins. Otherwise any spelling will do, unless the license has a twin.
func withKey(columns, consumerID, typed, corrected string) string {
	from := `SELECT ` + columns + ` FROM licenses WHERE `
	return from + `consumer_id = ` + consumerID + ` AND key = ` + typed + `
		UNION ALL ` + from + `consumer_id = ` + consumerID + ` AND key = ` + corrected + ` AND NOT exact_key
		UNION ALL ` + from + spelledOtherwise(consumerID, corrected) + ` AND NOT exact_key LIMIT 1`
}

// byKey is the condition for the license of consumer $1 whose key has the license.Spellings in $2.
// It never matches an id, because an id is not a secret and must not work as a key.
var byKey = ` l.id = (` + withKey("id", "$1", "($2::text[])[1]", "($2::text[])[2]") + `) `

// matching returns the condition for the license with the given id or key. Its parameters are those of
// byKey.
func matching(ref string) string {
	if license.IsID(ref) {
		return ` l.consumer_id = $1 AND l.id = ($2::text[])[1] `
	}
	return byKey
}
