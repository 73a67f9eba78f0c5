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
		"LICENSE_KEY=%s", "我的密钥是%s不能用",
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

func TestAKeyAsIssuedIsPickedWhateverTouchesIt(t *testing.T) {
	t.Parallel()
	key := NewKey()
	for _, sentence := range []string{"https://app.example/activate?key=%s&x=1", "It is %s.It fails", "my key-%s", "my key—%s—fails", "_%s_"} {
		assert.Contains(t, pasted(fmt.Sprintf(sentence, key)).keys(), key, sentence)
	}
}

func TestValuesArePickedOutOfAMail(t *testing.T) {
	t.Parallel()
	const header = "From: Jo <jo@web.example> Sent: 2026-12-30 10:41 To: help@vendor.example Cc: boss@web.example, it@web.example " +
		"Subject: [Ticket #88213] v2.4.1 2.4.2 3.0 $49.00 30.12.2026 12/30/2026 at www.vendor.example, docs.vendor.example, setup.exe "
	for _, c := range []struct {
		pick      func(pasted) []string
		want      string
		sentences []string
	}{
		{pasted.emails, "jo@example.org", []string{"I used 'jo@example.org' to buy", "mailto:jo@example.org?subject=x", "It is *jo@example.org*.", "email=jo@example.org", "邮箱是jo@example.org。"}},
		{pasted.emails, "o'brien@example.org", []string{"I am o’brien@example.org."}},
		{pasted.sites, "xn--bcher-kva.example", []string{"bücher.example's license fails", "See https://www.bücher.example/cp?x=1"}},
		{pasted.references, "10077", []string{"Order#10077", "Order no.10077 please", "Bestell-Nr.10077", "注文10077です"}},
		{pasted.references, "#10077", []string{"order #10077 is missing", "order 10077 is missing"}},
		{pasted.references, "INV-2024-0042", []string{"my order inv-2024-0042 never came"}},
		{pasted.keyEnds, "25NF", []string{"It shows ••••25NF. Please help... thanks", "the last four characters are 25NF"}},
	} {
		for _, sentence := range c.sentences {
			assert.Contains(t, c.pick(pasted(sentence)), c.want, sentence)
			assert.Contains(t, c.pick(pasted(header+sentence)), c.want, "below a header: "+sentence)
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
