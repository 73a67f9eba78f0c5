package app_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

// release is what the binary of a released schema answered. Its database, dumped
// afterwards with pg_dump --data-only --column-inserts, is in data.sql beside it.
// Every secret in them was made for this test.
type release struct {
	EncryptionKey string `json:"encryption_key"`
	Calls         []struct {
		Token  string         `json:"token"`
		Method string         `json:"method"`
		Path   string         `json:"path"`
		Key    string         `json:"key"`
		Body   string         `json:"body"`
		Status int            `json:"status"`
		Answer jsontext.Value `json:"answer"`
	} `json:"calls"`
}

// upgraded returns a cluster on the data of a released schema.
func upgraded(t *testing.T, schema int64) (*apptest.Cluster, release) {
	t.Helper()
	read := func(name string) []byte {
		text, err := os.ReadFile(fmt.Sprintf("testdata/schema%d/%s", schema, name))
		require.NoError(t, err)
		return text
	}
	var r release
	require.NoError(t, json.Unmarshal(read("calls.json"), &r))

	database := testenv.EmptyDatabase(t)
	m, err := postgres.Migrator(database)
	require.NoError(t, err)
	_, err = m.UpTo(t.Context(), schema)
	require.NoError(t, errors.Join(err, m.Close()))
	// Pruning would take what has aged since the dump.
	_, err = testenv.Pool(t, database).Exec(t.Context(), string(read("data.sql"))+`
		UPDATE idempotency_keys SET expires_at = now() + '1 hour';
		UPDATE operations SET finished_at = now()`)
	require.NoError(t, err)
	require.NoError(t, postgres.MigrateUp(t.Context(), database))
	return apptest.StartOn(t, database, "ENCRYPTION_KEYS="+r.EncryptionKey), r
}

func TestDataOfEachReleaseGivesItsAnswersAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	for _, schema := range []int64{9} {
		c, r := upgraded(t, schema)
		for _, call := range r.Calls {
			client := c.Client(call.Token)
			if call.Key != "" {
				client = client.Keyed(call.Key)
			}
			answer := client.Do(call.Method, call.Path, call.Body).Is(t, call.Status)
			assert.Equal(t, call.Key != "", replayed(answer), call.Key)
			if call.Answer != nil {
				assertKeeps(t, call.Method+" "+call.Path, call.Answer, answer.Body)
			}
		}
		assert.Zero(t, c.Sim.Calls("POST"))
		assert.Equal(t, c.Count(t, "licenses"), c.Count(t, `generate_series(1, (SELECT sum(n)::int FROM
			(SELECT * FROM tallies UNION ALL SELECT * FROM tally_changes) t WHERE measure = 'issued'))`), "the dashboard counts them")
	}
}

// assertKeeps checks that now has all that was had. It may have more fields.
func assertKeeps(t *testing.T, path string, was, now jsontext.Value) {
	t.Helper()
	switch was.Kind() {
	case '{':
		var old, current map[string]jsontext.Value
		require.NoError(t, errors.Join(json.Unmarshal(was, &old), json.Unmarshal(now, &current)), path)
		for name := range old {
			assertKeeps(t, path+"."+name, old[name], current[name])
		}
	case '[':
		var old, current []jsontext.Value
		require.NoError(t, errors.Join(json.Unmarshal(was, &old), json.Unmarshal(now, &current)), path)
		if strings.HasSuffix(path, "jwks.json.keys") {
			current = slices.Delete(current, 1, 2) // the next key
		}
		require.Len(t, current, len(old), path)
		for i := range old {
			assertKeeps(t, fmt.Sprintf("%s[%d]", path, i), old[i], current[i])
		}
	default:
		assert.JSONEq(t, string(was), string(now), path)
	}
}
