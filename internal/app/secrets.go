package app

import (
	"keyward/internal/consumer"
	"keyward/internal/event/webhook"
	"keyward/internal/license/certificate"
	"keyward/internal/platform/secret"
	"keyward/internal/stripe"
)

// Secrets returns every place where something is stored encrypted.
func Secrets() []secret.Column {
	return []secret.Column{consumer.Credentials, certificate.PrivateKeys, certificate.EncryptionSample, webhook.Secrets, webhook.Headers, stripe.Secrets}
}
