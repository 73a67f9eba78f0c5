package license

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAKeyIsPickedOutOfAnySentence(t *testing.T) {
	t.Parallel()
	sentences := []string{
		"Hi, my key is %s and it says no seats left", "Key:%s", "key=%s", "%s does not work", "HELLO THERE, THIS %s FAILS AGAIN TODAY",
		"Hello there would these %s still works after today? Order INV-2024-0001, ticket #88213, from MacBook-Pro-16.",
		"Mein Schlüssel „%s“ geht nicht.", "> Your license key:\r\n> %s\r\n>\r\n> Thank you", "密钥：%s。", "Is it %s?Thanks",
	}
	// The second key has no digit, and the third has its digits at one end.
	for _, key := range []string{"4GEVQ-P3IV4-4LM2M-UCALC-SSPRX", "QGEVQ-PWIVK-ZLMXM-UCALC-SSPRX", "4G3V2-PWIVK-ZLMXM-UCALC-SSPRX"} {
		spaced := strings.ReplaceAll(key, "-", " ")
		for _, spelled := range []string{key, spaced, strings.ToLower(spaced), strings.ReplaceAll(key, "-", ""), strings.ReplaceAll(key, "-", " – "), key[:14] + "\n" + key[14:]} {
			for _, sentence := range sentences {
				text := fmt.Sprintf(sentence, spelled)
				assert.True(t, slices.ContainsFunc(pasted(text).keys(), func(k string) bool { return CorrectedKey(k) == key }), text)
			}
		}
	}
	for _, key := range []string{"C1B6DE-39A6E3-DE1529-8559A0-4AF593-V3", "key/eyJhIjoxfQ==.c2ln_bmF0dXJl", "pg4x2qrtk7vmw9ze"} {
		for _, sentence := range sentences {
			assert.Contains(t, pasted(fmt.Sprintf(sentence, key)).keys(), key, sentence)
		}
	}
}

func TestATextGivesFewKeysToTry(t *testing.T) {
	t.Parallel()
	var many []string
	for range 100 {
		many = append(many, NewKey())
	}
	assert.LessOrEqual(t, len(pasted("Keys: "+strings.Join(many, " ")).keys()), 8)
	assert.Equal(t, many[:1], pasted(many[0]).keys())
}
