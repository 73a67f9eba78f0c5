package consumer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

func addAdmin(t *testing.T, db *postgres.DB) (consumer.Consumer, consumer.Issued) {
	t.Helper()
	admin, token, err := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{}).
		Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("admin-")), Abilities: abilities(consumer.ManageConsumers)})
	require.NoError(t, err)
	return admin, token
}

func TestNoChangeLeavesNoAdmin(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	service := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{})
	admin, token := addAdmin(t, db)
	update := func(in consumer.Input) error {
		_, err := service.Update(t.Context(), admin.ID, in)
		return err
	}
	for change, err := range map[string]error{
		"lock out": update(consumer.Input{Active: field.Some(false)}),
		"narrow":   update(consumer.Input{Abilities: abilities(consumer.ReadLicenses)}),
		"revoke":   service.Revoke(t.Context(), admin.ID, token.ID),
		"delete":   service.Delete(t.Context(), admin.ID, nil),
	} {
		assert.True(t, fault.Is(err, fault.LastAdmin), "%s: %v", change, err)
	}

	second, _ := addAdmin(t, db)
	results := make(chan error)
	for _, id := range []string{admin.ID, second.ID} {
		go func() { results <- service.Delete(t.Context(), id, nil) }()
	}
	assert.ElementsMatch(t, []bool{true, false}, []bool{<-results == nil, <-results == nil}, "of two that race, one stays")
}
