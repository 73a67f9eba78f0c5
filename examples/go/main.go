// This program checks a license as a shipped product would. With -url it asks
// Keyward and saves a certificate; without, it relies on the saved one.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
)

// installation is what the product knows about itself.
type installation struct {
	Consumer    string `json:"consumer"`
	Key         string `json:"key"`
	Domain      string `json:"domain"`
	Fingerprint string `json:"fingerprint"`
}

func main() {
	var in installation
	flag.StringVar(&in.Consumer, "consumer", "", "the vendor's consumer id")
	flag.StringVar(&in.Key, "key", "", "the license key")
	flag.StringVar(&in.Domain, "domain", "", "the host that the product runs on, in ASCII")
	flag.StringVar(&in.Fingerprint, "fingerprint", "", "what identifies this installation")
	url := flag.String("url", "", "Keyward's URL; leave it out to stay offline")
	keys := flag.String("jwks", "jwks.json", "the public keys that ship with the product")
	certificate := flag.String("certificate", "license.jwt", "where the certificate is kept")
	flag.Parse()

	log.SetFlags(0)
	if err := run(in, *url, *keys, *certificate); err != nil {
		log.Fatalln("not licensed:", err)
	}
}

func run(in installation, url, keysPath, certificatePath string) error {
	if url != "" {
		certificate, err := checkOnline(url, in)
		if err != nil {
			return err
		}
		if err := os.WriteFile(certificatePath, []byte(certificate), 0o600); err != nil {
			return err
		}
	}
	keys, err := os.ReadFile(keysPath)
	if err != nil {
		return err
	}
	certificate, err := os.ReadFile(certificatePath)
	if err != nil {
		return err
	}
	c, err := checkOffline(string(certificate), keys, in)
	if err != nil {
		return err
	}
	fmt.Printf("licensed: %s, with %s\n", c.Subject, c.Entitlements)
	return nil
}
