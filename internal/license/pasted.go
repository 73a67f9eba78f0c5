package license

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keyward/internal/field"
)

// Each value that is picked out of a text costs a look-up, so only a few of each kind are. A mail's header and
// signature have addresses, sites and numbers of their own, but no keys.
const (
	maxPickedKeys   = 3
	maxPickedValues = 8
)

// unspaced are the scripts that put no space around a value.
const unspaced = `[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]`

var (
	// replyMarks start the lines of a mail that is quoted.
	replyMarks = regexp.MustCompile(`(?m)^[>\s]+`)
	// label is what may stand before a value, such as "License key: ".
	label = regexp.MustCompile(`^[\pL_ ]{2,40}[:=]\s*`)
	// separator stands between two words. Keys may hold other punctuation.
	separator = regexp.MustCompile(`[\s\pZ,;?!"“”„«»<>()\[\]，。、：]+|['’]s\b`)
	// scriptChange matches where a value begins or ends in a script without spaces.
	scriptChange = regexp.MustCompile(unspaced + `\b|\b` + unspaced)
	address      = regexp.MustCompile(`[\pL\w][\pL\pM\w.%+&'-]*@[\pL\pM\d-]+(?:\.[\pL\pM\d-]+)*`)
	siteName     = regexp.MustCompile(`^(?i:https?://)?[\pL\d.-]+\.\pL{2,}(?:[:/].*)?$`)
	licenseID    = regexp.MustCompile(`(?i)\b` + IDPrefix + `[a-z\d-]+`)
	// keyAsIssued matches a generated key with its hyphens, whatever touches it.
	keyAsIssued = regexp.MustCompile(`[A-Za-z\d]{5}(?:-[A-Za-z\d]{5}){4}`)
	// numberSign is what may stand before an order's number.
	numberSign = regexp.MustCompile(`^(?i:\pL*[#№]|[\pL-]*n[or]\.)`)
	// everydayNumber matches a date, a time, a price or a version.
	everydayNumber = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d|[\p{Sc}v]?\d{1,4}(?:[.:/]\d{1,4}){1,2}\p{Sc}?)$`)
	// unlikeProse matches what keys have and words seldom do.
	unlikeProse = regexp.MustCompile(`[\d_-]|\B[A-Z]`)
	// beforeKeyEnd matches what stands for the rest of a key, as in "…SPRX" or "ends in SPRX".
	beforeKeyEnd = regexp.MustCompile(`(?i)(?:…|\.{3}|\*{3,}|•+|\bx{4,}-|\bend(?:s|ing) (?:in|with)\b|\blast (?:4|four)[a-z ]*?(?: are\b|:))[\s….:"“'-]*([!-~]{3,})`)
)

// pasted is a text from a customer's mail. It may be one value, or sentences with values in them.
type pasted string

// bare returns the text without the punctuation around it.
func (p pasted) bare() string { return trimPunctuation(string(p)) }

// value returns the text as one value, without reply marks, a label or punctuation.
func (p pasted) value() string {
	return trimPunctuation(label.ReplaceAllString(replyMarks.ReplaceAllString(string(p), ""), ""))
}

// prose returns the text that values are picked out of. Anyone may send a text to the portal, so only its
// first MaxSearch characters are read.
func (p pasted) prose() string {
	return scriptChange.ReplaceAllString(fmt.Sprintf("%.*s", MaxSearch, p), " ")
}

// words returns the words of the text, without labels or punctuation.
func (p pasted) words() (all []string) {
	for _, word := range separator.Split(p.prose(), -1) {
		if !strings.Contains(word, "://") {
			word = pasted(word).value()
		}
		if word = trimPunctuation(field.Unwrap(word)); word != "" && word != "-" {
			all = append(all, word)
		}
	}
	return all
}

// keys returns the few keys that the text may stand for or hold, the likeliest first.
func (p pasted) keys() []string {
	whole, value := field.Unwrap(string(p)), field.Unwrap(p.value())
	words := p.words()
	generated := append(keyAsIssued.FindAllString(p.prose(), -1), generatedKeys(words)...)
	picked := append(pick(maxPickedKeys, generated), pick(maxPickedKeys, otherKeys(words))...)
	if len(strings.Fields(string(p))) <= 1 {
		return distinct(append([]string{whole, value}, picked...)...)
	}
	return distinct(append(picked, whole, value)...)
}

// generatedKeys returns the runs of words that spell a generated key, the least like prose first. Such a key
// may be split between its groups, and once more where a line ended.
func generatedKeys(words []string) (keys []string) {
	const groupLength, keyLength = 5, 25
	for start := range words {
		key, length, splitGroups := "", 0, 0
		for _, word := range words[start:min(start+keyLength, len(words))] {
			key += word
			length += len(word) - strings.Count(word, "-")
			if length%groupLength != 0 {
				splitGroups++
			}
			if length >= keyLength || splitGroups > 1 {
				break
			}
		}
		if asGenerated(key) != "" {
			keys = append(keys, key)
		}
	}
	slices.SortStableFunc(keys, leastLikeProse)
	return keys
}

// otherKeys returns the words, and the runs of words, that may be a key of another form.
func otherKeys(words []string) (keys []string) {
	var run strings.Builder
	for _, word := range append(words, "") {
		if field.Visible(word) && unlikeProse.MatchString(word) && !address.MatchString(word) && !siteName.MatchString(word) && !IsID(word) {
			keys = append(keys, word)
			run.WriteString(word)
		} else {
			keys = append(keys, run.String())
			run.Reset()
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return len(key) < minKey })
	slices.SortStableFunc(keys, leastLikeProse)
	return keys
}

func leastLikeProse(a, b string) int { return cmp.Compare(oddity(b), oddity(a)) }

// oddity is higher the more of a text is rare in prose. Nine letters make up two thirds of English.
func oddity(s string) (n int) {
	for _, r := range s {
		switch {
		case !unicode.IsLetter(r):
			n += 3
		case !strings.ContainsRune("etaoinshr", unicode.ToLower(r)):
			n++
		}
	}
	return n
}

// ids returns the ids of licenses in the text.
func (p pasted) ids() []string {
	return pick(maxPickedKeys, licenseID.FindAllString(strings.ToLower(string(p)), -1))
}

// keyEnds returns what may be the last characters of a key.
func (p pasted) keyEnds() (ends []string) {
	for _, masked := range beforeKeyEnd.FindAllStringSubmatch(p.prose(), -1) {
		ends = append(ends, trimPunctuation(masked[1]))
	}
	if end := field.Unwrap(p.value()); ends == nil && len(end) >= keyEndLength && field.Visible(end) {
		return []string{end}
	}
	slices.SortStableFunc(ends, leastLikeProse)
	return pick(maxPickedKeys, ends)
}

// emails returns the addresses in the text.
func (p pasted) emails() (all []string) {
	// The pattern finds no address that has quotes or rare signs, so the whole text is tried too.
	for _, text := range append(address.FindAllString(strings.ReplaceAll(p.prose(), "’", "'"), -1), string(p)) {
		if email, err := field.Email(text); err == nil {
			all = append(all, email)
		}
	}
	return pick(maxPickedValues, all)
}

// name returns the text as a name. Of a mail's sender, as in "From: Ada <ada@example.com>", that is the name alone.
func (p pasted) name() string {
	if name, rest, ok := strings.Cut(string(p), "<"); ok && strings.Contains(rest, "@") {
		return cmp.Or(pasted(name).value(), p.bare())
	}
	return p.bare()
}

// HostsIn returns the hosts that a text from a mail is or names.
func HostsIn(text string) (all []string) {
	p := pasted(text)
	named := slices.DeleteFunc(p.words(), func(word string) bool { return !siteName.MatchString(word) })
	for _, name := range append([]string{p.bare()}, named...) {
		if host, err := Host(name); err == nil {
			all = append(all, host)
		}
	}
	return pick(maxPickedValues, all)
}

// sites returns the sites that the text is or names.
func (p pasted) sites() (all []string) {
	for _, host := range HostsIn(string(p)) {
		all = append(all, Site(host))
	}
	return distinct(all...)
}

// codes returns the words that may be a reference or a fingerprint.
func (p pasted) codes() (all []string) {
	for _, word := range p.words() {
		word = numberSign.ReplaceAllString(word, "")
		if len(word) > 2 && strings.ContainsFunc(word, unicode.IsDigit) && !everydayNumber.MatchString(word) {
			all = append(all, word)
		}
	}
	return pick(maxPickedValues, all)
}

// references returns the spellings of the text, and of its codes, that a reference may have.
func (p pasted) references() []string {
	order := strings.TrimPrefix(p.bare(), "#")
	all := []string{string(p), p.bare(), order, strings.ToUpper(order), strings.ToLower(order)}
	for _, code := range p.codes() {
		all = append(all, code, strings.ToUpper(code))
		if !strings.ContainsFunc(code, unicode.IsLetter) {
			all = append(all, "#"+code)
		}
	}
	return distinct(all...)
}

// trimPunctuation drops the quotes and punctuation that are often copied along with a value.
func trimPunctuation(typed string) string {
	return field.Trim(strings.Trim(field.Trim(typed), "\"'“”„‘’«»`*<>()[].,;:!?"))
}

// pick returns the first n different values that are not empty.
func pick(n int, values []string) (picked []string) {
	for _, v := range values {
		if len(picked) < n && v != "" && !slices.Contains(picked, v) {
			picked = append(picked, v)
		}
	}
	return picked
}

// distinct drops empty and repeated spellings, because each spelling costs a query.
func distinct(spellings ...string) []string { return pick(len(spellings), spellings) }
