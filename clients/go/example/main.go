// Command example is a product that does nothing but look after its license.
//
//	example activate KEY | trial PLAN | install KEY FILE | check | hold | release | deactivate
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	keyward "keyward/clients/go"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A real product has URL, Consumer, PublicKeys and Product built in, so that its user cannot
	// replace them.
	client, err := keyward.New(keyward.Options{
		URL:         os.Getenv("KEYWARD_URL"),
		Consumer:    os.Getenv("KEYWARD_CONSUMER"),
		PublicKeys:  []byte(os.Getenv("KEYWARD_PUBLIC_KEYS")),
		Product:     os.Getenv("KEYWARD_PRODUCT"),
		Store:       keyward.File(os.Getenv("LICENSE_FILE")),
		Fingerprint: os.Getenv("FINGERPRINT"),
	})
	if err != nil {
		return err
	}

	is := func(command string, operands int) bool { return len(args) == 1+operands && args[0] == command }
	switch {
	case is("activate", 1):
		show(client.Activate(ctx, args[1]))
	case is("trial", 1):
		show(client.StartTrial(ctx, args[1], ""))
	case is("install", 2):
		certificate, err := os.ReadFile(args[2]) //nolint:gosec // the user names their own file
		if err != nil {
			return err
		}
		show(client.Install(args[1], certificate))
	case is("check", 0):
		show(client.Check(ctx))
	case is("hold", 0):
		client.KeepAlive(ctx, show)
	case is("release", 0):
		return client.Release(ctx)
	case is("deactivate", 0):
		return client.Deactivate(ctx)
	default:
		return fmt.Errorf("unknown command %q", args)
	}
	return nil
}

func show(status keyward.Status) {
	source := "online"
	if status.Offline {
		source = "offline"
	}
	fmt.Printf("%s %s: %s\n", status.Reason, source, status.Message())
}
