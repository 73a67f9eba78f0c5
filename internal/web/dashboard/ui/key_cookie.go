package ui

import (
	"encoding/binary"
	"time"
)

const (
	keyCookie = "keyward_key"
	keyLife   = time.Hour
	// maxCookieKey keeps the cookie within what browsers and proxies accept. Only an imported key is longer.
	maxCookieKey = 2048
)

// RememberKey gives a customer's key, encrypted, to the browser, which sends it to the pages below path for an hour.
func (v *Visit) RememberKey(path, key string) {
	if len(key) > maxCookieKey {
		return
	}
	expiry := binary.AppendVarint(nil, time.Now().Add(keyLife).Unix())
	v.setCookie(keyCookie, path, v.keys.Seal(path, append(expiry, key...)), keyLife)
}

// RememberedKey returns the key that RememberKey stored for path, or "" if there is none.
func (v *Visit) RememberedKey(path string) string {
	plain, err := v.keys.Open(path, v.cookie(keyCookie))
	expiry, size := binary.Varint(plain)
	if err != nil || time.Now().Unix() >= expiry {
		return ""
	}
	return string(plain[size:])
}

// ForgetKey undoes RememberKey.
func (v *Visit) ForgetKey(path string) { v.setCookie(keyCookie, path, nil, -time.Second) }
