package dashboard_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// browser is one tab of a real Chromium.
type browser struct {
	ctx context.Context

	mu         sync.Mutex
	violations []string
}

func findChromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("Chromium is not on PATH; scripts/need.sh chromium installs it")
	return ""
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(1280, 1400), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &browser{ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		if e, ok := event.(*log.EventEntryAdded); ok && strings.Contains(e.Entry.Text, "Content Security Policy") {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.violations = append(b.violations, e.Entry.Text)
		}
	}))
	return b
}

// blocked returns what the content security policy has refused so far.
func (b *browser) blocked() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.violations
}

// load runs a step that leads to a page, and returns that page's status.
func (b *browser) load(t *testing.T, step chromedp.Action[chromedp.Void]) int {
	t.Helper()
	resp, err := chromedp.RunResponse(b.ctx, step)
	require.NoError(t, err)
	return int(resp.Status)
}

func (b *browser) open(t *testing.T, url string) {
	t.Helper()
	require.Equal(t, 200, b.load(t, chromedp.Navigate(url)), url)
}

// press clicks a link or a form's button, and returns the next page's status.
func (b *browser) press(t *testing.T, selector string) int {
	t.Helper()
	return b.load(t, chromedp.Click(chromedp.CSS(selector)))
}

// back presses Back, and waits for the page that has an element.
func (b *browser) back(t *testing.T, selector string) {
	t.Helper()
	require.Equal(t, 200, b.load(t, chromedp.NavigateBack()))
	require.NoError(t, chromedp.Do(b.ctx, chromedp.WaitVisible(chromedp.CSS(selector))))
}

func (b *browser) fill(t *testing.T, selector, value string) {
	t.Helper()
	require.NoError(t, chromedp.Do(b.ctx, chromedp.SetValue(chromedp.CSS(selector), value)))
}

func (b *browser) text(t *testing.T, selector string) string {
	t.Helper()
	return evaluate[string](t, b, "document.querySelector(`"+selector+"`).innerText")
}

func evaluate[T any](t *testing.T, b *browser, script string) T {
	t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	require.NoError(t, err, script)
	return result
}
