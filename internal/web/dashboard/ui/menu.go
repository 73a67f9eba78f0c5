package ui

import "strings"

// Link is a link in a menu.
type Link struct {
	Name, Href string
	Current    bool
}

// Menu returns the admin's pages of the whole service.
func (f frame[Page]) Menu() []Link {
	return f.marked([]Link{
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
	add("Plans", "/plans", f.CanRead && !f.Outside)
	add("Import and export", "/files", (f.CanRead || f.CanWrite) && !f.Outside)
	add("Export", "/files", f.CanRead && f.Outside)
	add("Operations", "/operations", f.CanRead && f.Outside)
	add("History", "/events", f.CanRead)
	add("Webhooks", "/webhooks", f.Admin)
	add("Provider", "/provider", f.Admin && f.Outside)
	add("Settings", "", f.Admin)
	return f.marked(items)
}

// marked marks the item that is closest to the page.
func (f frame[Page]) marked(items []Link) []Link {
	path, best := strings.Replace(f.visit.URL.Path, "/new-plan", "/plans", 1), -1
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
