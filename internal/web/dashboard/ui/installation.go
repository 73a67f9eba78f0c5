package ui

import "github.com/go-json-experiment/json"

// Someone may paste a license key into any field, so an installation is encrypted in a page's address.
const sealedInstallation = "installation"

// Installation is what a form says about the software on one machine or site.
type Installation struct {
	Domain, Fingerprint, Product string
}

// PostedInstallation returns the installation that the posted form names.
func (v *Visit) PostedInstallation() Installation {
	return Installation{Domain: v.Posted("domain"), Fingerprint: v.Posted("fingerprint"), Product: v.Posted("product")}
}

// LinkAbout returns the address at which the page at path speaks of an installation.
func (v *Visit) LinkAbout(path string, i Installation) (string, error) {
	plain, err := json.Marshal(i)
	return path + "?" + sealedInstallation + "=" + v.sealText(sealedInstallation, plain), err
}

// LinkedInstallation returns the installation that LinkAbout put in the page's address, if there is one.
func (v *Visit) LinkedInstallation() (i Installation, ok bool) {
	plain, err := v.openText(sealedInstallation, v.Filter(sealedInstallation))
	ok = err == nil && json.Unmarshal(plain, &i) == nil
	return i, ok
}
