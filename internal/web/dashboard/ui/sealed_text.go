package ui

import "encoding/base64"

// sealText encrypts a value for a URL or a hidden field. It opens only for the same owner.
func (v *Visit) sealText(owner string, plain []byte) string {
	return base64.RawURLEncoding.EncodeToString(v.keys.Seal(owner, plain))
}

// openText undoes sealText.
func (v *Visit) openText(owner, text string) ([]byte, error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(text) // What is not whole does not open.
	return v.keys.Open(owner, sealed)
}
