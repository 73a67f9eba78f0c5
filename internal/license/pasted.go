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

// maxPicked is how many values of one kind are picked out of a text. Each costs a look-up.
const maxPicked = 3

var (
	// replyMarks start the lines of a mail that is quoted.
	replyMarks = regexp.MustCompile(`(?m)^[>\s]+`)
	// label is what may stand before a value, such as "License key: ".
	label = regexp.MustCompile(`^[\pL ]{2,40}[:=]\s*`)
	// separator stands between two words. Keys may hold other punctuation.
	separator = regexp.MustCompile(`[\s\pZ,;?!"“”„«»<>()\[\]，。、：]+`)
	address   = regexp.MustCompile(`[^\s<>()\[\],;:"]+@[^\s<>()\[\],;:"]+`)
	siteName  = regexp.MustCompile(`^(?i:https?://)?[\pL\d.-]+\.\pL{2,}(?:[:/].*)?$`)
	licenseID = regexp.MustCompile(`(?i)\b` + IDPrefix + `[a-z\d-]+`)
	// unlikeProse matches what keys have and words seldom do.
	unlikeProse = regexp.MustCompile(`[\d_-]|\B[A-Z]`)
	// beforeKeyEnd matches what stands for the rest of a key, as in "…SPRX" or "ends in SPRX".
	beforeKeyEnd = regexp.MustCompile(`(?i)(?:…|\.{3}|\*{3,}|•+|\bx{4,}-|\bend(?:s|ing) (?:in|with)\b)[\s….:"“'-]*([!-~]{3,})`)
)

// pasted is a text from a customer's mail. It may be one value, or sentences with values in them.
type pasted string

// bare returns the text without the punctuation around it.
func (p pasted) bare() string { return trimPunctuation(string(p)) }

// value returns the text as one value, without reply marks, a label or punctuation.
func (p pasted) value() string {
	return trimPunctuation(label.ReplaceAllString(replyMarks.ReplaceAllString(string(p), ""), ""))
}

// words returns the words of the text, without labels or punctuation. Anyone may send a text to the portal, so
// only its first MaxSearch characters are read.
func (p pasted) words() (all []string) {
	for _, word := range separator.Split(fmt.Sprintf("%.*s", MaxSearch, p), -1) {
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
	picked := append(pick(generatedKeys(words)), pick(otherKeys(words))...)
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
	return pick(licenseID.FindAllString(strings.ToLower(string(p)), -1))
}

// keyEnd returns the last characters of a key, or "" if the text cannot give them.
func (p pasted) keyEnd() string {
	if masked := beforeKeyEnd.FindAllStringSubmatch(string(p), -1); masked != nil {
		return trimPunctuation(masked[len(masked)-1][1])
	}
	end := field.Unwrap(p.value())
	if len(end) < keyEndLength || !field.Visible(end) {
		return ""
	}
	return end
}

// emails returns the addresses in the text.
func (p pasted) emails() (all []string) {
	// The pattern finds no address that has quotes, so the whole text is tried too.
	for _, text := range append(address.FindAllString(string(p), -1), string(p)) {
		if email, err := field.Email(strings.TrimRight(strings.TrimLeft(text, "“‘«"), ".!?”’'»")); err == nil {
			all = append(all, email)
		}
	}
	return pick(all)
}

// sites returns the sites that the text is or names.
func (p pasted) sites() (all []string) {
	named := slices.DeleteFunc(p.words(), func(word string) bool { return !siteName.MatchString(word) })
	for _, text := range append([]string{p.bare()}, named...) {
		if host, err := Host(text); err == nil {
			all = append(all, Site(host))
		}
	}
	return pick(all)
}

// codes returns the words that may be a reference or a fingerprint.
func (p pasted) codes() (all []string) {
	for _, word := range p.words() {
		if word = strings.TrimPrefix(word, "#"); len(word) > 2 && strings.ContainsFunc(word, unicode.IsDigit) {
			all = append(all, word)
		}
	}
	return pick(all)
}

// trimPunctuation drops the quotes and punctuation that are often copied along with a value.
func trimPunctuation(typed string) string {
	return field.Trim(strings.Trim(field.Trim(typed), "\"'“”„‘’«»`*<>()[].,;:!?"))
}

// pick returns the first maxPicked different values.
func pick(values []string) (picked []string) {
	for _, v := range values {
		if len(picked) < maxPicked && !slices.Contains(picked, v) {
			picked = append(picked, v)
		}
	}
	return picked
}

// distinct drops empty and repeated spellings, because each spelling costs a query.
func distinct(spellings ...string) (kept []string) {
	for _, s := range spellings {
		if s != "" && !slices.Contains(kept, s) {
			kept = append(kept, s)
		}
	}
	return kept
}
