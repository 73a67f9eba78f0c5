package keygensim

import (
	"slices"
	"time"
)

// Product is what policies sell.
type Product struct {
	ID      string
	Name    string
	Code    string
	Created time.Time
}

// Entitlement is a feature that a policy or a license can grant.
type Entitlement struct {
	ID      string
	Code    string
	Created time.Time
}

// User is a customer, who can own licenses.
type User struct {
	ID      string
	Email   string
	Created time.Time
}

// AddProduct stores a product, and returns it as stored.
func (a *Account) AddProduct(p Product) Product { return add(a, &a.Data.Products, []Product{p})[0] }

// AddEntitlements stores an entitlement for each code, so that policies and licenses can name it.
func (a *Account) AddEntitlements(codes ...string) {
	entitlements := make([]Entitlement, len(codes))
	for i, code := range codes {
		entitlements[i].Code = code
	}
	add(a, &a.Data.Entitlements, entitlements)
}

// AddUser stores a user, and returns it as stored.
func (a *Account) AddUser(u User) User { return add(a, &a.Data.Users, []User{u})[0] }

func (p Product) position() position     { return position{p.Created, p.ID} }
func (e Entitlement) position() position { return position{e.Created, e.ID} }
func (u User) position() position        { return position{u.Created, u.ID} }

func (p Product) filled() Product {
	identify(&p.ID, &p.Created)
	return p
}

func (e Entitlement) filled() Entitlement {
	identify(&e.ID, &e.Created)
	return e
}

func (u User) filled() User {
	identify(&u.ID, &u.Created)
	return u
}

type productAttributes struct {
	Name string  `json:"name"`
	Code *string `json:"code"`
}

type entitlementAttributes struct {
	Code string `json:"code"`
}

type userAttributes struct {
	Email string `json:"email"`
}

func (p Product) resource(a *Account) resource {
	return resource{ID: p.ID, Type: "products", Attributes: productAttributes{Name: p.Name, Code: orNull(p.Code)}, Relationships: a.asOwner()}
}

func (e Entitlement) resource(a *Account) resource {
	return resource{ID: e.ID, Type: "entitlements", Attributes: entitlementAttributes{Code: e.Code}, Relationships: a.asOwner()}
}

func (u User) resource(a *Account) resource {
	return resource{ID: u.ID, Type: "users", Attributes: userAttributes{Email: u.Email}, Relationships: a.asOwner()}
}

// asOwner returns the relationships of a resource that belongs to the account and to nothing else.
func (a *Account) asOwner() map[string]relationship {
	return map[string]relationship{"account": related("accounts", a.ID)}
}

func listProducts(c call) reply { return list(c, &c.account.Data.Products) }

func listUsers(c call) reply { return list(c, &c.account.Data.Users) }

func listEntitlements(c call) reply { return list(c, &c.account.Data.Entitlements) }

func listPolicyEntitlements(c call) reply {
	p, ok := c.account.Data.Policies.get(c.id)
	if !ok {
		return notFound("policy", c.id)
	}
	return listGranted(c, p.Entitlements)
}

// listLicenseEntitlements answers those of the license and of its policy together.
func listLicenseEntitlements(c call, l License) reply {
	p, _ := c.account.Data.Policies.get(l.Policy)
	return listGranted(c, slices.Concat(p.Entitlements, l.Entitlements))
}

func listGranted(c call, codes []string) reply {
	return list(c, c.account.Data.Entitlements.where(func(e Entitlement) bool { return slices.Contains(codes, e.Code) }))
}
