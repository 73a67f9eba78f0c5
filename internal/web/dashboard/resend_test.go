package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestAFormSentAgainClaimsNothingThatWasUndone(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	for _, form := range []struct{ path, do, undo, claim, event string }{
		{"/consumers/" + c.Local().ID, "/lock-out", "/let-in", "is locked out", "consumer.updated"},
		{"", "/hold", "/reset", "are held", "breaker.held"},
	} {
		question := v.submit(t, v.get(t, form.path), form.do)
		first := v.confirm(t, question)
		require.Contains(t, first.text("[role=status]"), form.claim)
		v.submit(t, first, form.undo)
		events := c.Count(t, "events WHERE type = $1", form.event)
		require.Positive(t, events)

		again := v.confirm(t, question)
		assert.NotContains(t, again.text("main"), form.claim)
		assert.Contains(t, again.text(".warn[role=status]"), "and not again now")
		assert.Equal(t, events, c.Count(t, "events WHERE type = $1", form.event))
	}
}

func TestASecondClickAfterTheFirstHasEndedShowsTheSameToken(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, owner := signedIn(t, c), c.Local()
	settings := v.get(t, "/consumers/"+owner.ID)
	token := v.submit(t, settings, "/tokens", "name", "Twice").text(".secret")
	c.Client(token).Get("/api/me").Is(t, http.StatusOK)
	assert.Equal(t, token, v.submit(t, settings, "/tokens", "name", "Twice").text(".secret"))
	assert.Equal(t, 1, c.Count(t, "tokens WHERE name = 'Twice'"))
}

// doubtCommits makes each commit that inserts into the table end with a connection
// error, from which Keyward cannot tell whether the commit took effect.
func doubtCommits(t *testing.T, c *apptest.Cluster, table string) (stop func()) {
	t.Helper()
	c.Exec(t, `CREATE FUNCTION lose_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE '08007'; END $$`)
	c.Exec(t, `CREATE CONSTRAINT TRIGGER lose_commit AFTER INSERT ON `+table+` INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION lose_commit()`)
	stop = func() { c.Exec(t, `DROP FUNCTION IF EXISTS lose_commit CASCADE`) }
	return stop
}

func TestAFormWhoseCommitIsInDoubtIsNotCarriedOutAgain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, path := signedIn(t, c), "/consumers/"+c.Local().ID
	settings := v.get(t, path)
	stop := doubtCommits(t, c, "tokens")
	failed := v.submit(t, settings, "/tokens", "name", "Doubtful")
	stop()
	require.Contains(t, failed.text("[role=alert]"), "may or may not take effect")

	reloaded := v.submit(t, settings, "/tokens", "name", "Doubtful")
	pressedAgain := v.submit(t, failed, "/tokens")
	for _, answer := range []page{reloaded, pressedAgain, v.submit(t, pressedAgain, "/tokens")} {
		assert.Contains(t, answer.text("[role=alert]"), "may have taken effect")
	}
	assert.Zero(t, c.Count(t, "tokens WHERE name = 'Doubtful'"))
	assert.NotEmpty(t, v.submit(t, v.get(t, path), "/tokens", "name", "Doubtful").text(".secret"), "a page opened anew has a new form")
}

func TestIssuingAgainAfterACommitInDoubtGivesOneLicense(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, path := signedIn(t, c), "/consumers/"+c.Local().ID+"/issue"
	stop := doubtCommits(t, c, "licenses")
	failed := v.submit(t, v.get(t, path), "/issue", "name", "Doubtful", "plan", "no plan")
	stop()
	require.Contains(t, failed.text("[role=alert]"), "may or may not take effect")

	assert.Contains(t, v.submit(t, failed, "/issue").text("[role=status]"), "The license was issued")
	v.submit(t, failed, "/issue")
	assert.Equal(t, 1, c.Count(t, "licenses"))
}
