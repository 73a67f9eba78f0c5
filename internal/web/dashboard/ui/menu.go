package ui

import "strings"

// Link is a link on a page. Current marks the open page in a menu.
type Link struct {
	Name, Href string
	Current    bool
}

// Menu returns the admin's links to the pages that cover the whole service.
func (f frame[Page]) Menu() []Link {
	return f.markCurrent([]Link{
		{Name: "Overview", Href: "/admin"}, {Name: "Consumers", Href: "/admin/consumers"}, {Name: "Operations", Href: "/admin/operations"},
		{Name: "Requests", Href: "/admin/requests"}, {Name: "Events", Href: "/admin/events"},
	})
}

// ConsumerMenu returns the pages of the consumer that the visitor may open.
func (f frame[Page]) ConsumerMenu() []Link {
	var items []Link
	add := func(name, path string, offered bool) {
		if offered {
			items = append(items, Link{Name: name, Href: f.Base + path})
		}
	}
	add("Home", "/home", true)
	add("Licenses", "/licenses", f.CanRead)
	add("Issue", "/issue", f.CanWrite)
	add("Plans", "/plans", f.CanRead && f.Features().Plans != nil)
	add("Stripe", "/stripe", f.CanRead && !f.Outside)
	add("Mail", "/mail", f.CanRead && !f.Outside)
	add("Import and export", "/files", (f.CanRead || f.CanWrite) && !f.Outside)
	add("Export", "/files", f.CanRead && f.Outside)
	add("Operations", "/operations", f.CanRead && f.Outside)
	add("History", "/events", f.CanRead)
	add("Webhooks", "/webhooks", f.CanRead && f.CanWrite)
	add("Signing keys", "/signing-keys", f.CanRead && !f.Outside)
	add("Provider", "/provider", f.Admin && f.Outside)
	add("Settings", "", f.Admin)
	return f.markCurrent(items)
}

// markCurrent marks the link whose address is the longest prefix of the page's path.
func (f frame[Page]) markCurrent(items []Link) []Link {
	path := strings.Replace(f.visit.URL.Path, "/new-plan", "/plans", 1)
	best := -1
	for i, it := range items {
		if strings.HasPrefix(path, it.Href) && (best < 0 || len(it.Href) > len(items[best].Href)) {
			best = i
		}
	}
	if best >= 0 {
		items[best].Current = true
	}
	return items
}
