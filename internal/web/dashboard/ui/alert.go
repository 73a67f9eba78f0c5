package ui

// Alert is something that is wrong for one consumer. The template "alerts" takes a list of them.
type Alert struct {
	// Tone is the CSS class that colours it.
	Tone string
	// State is a few words for a badge, and Cause says what went wrong.
	State, Cause string
	// Advice and Href are for admins. Href is the page that tells more, or on which it can be fixed.
	Advice, Href string
}
