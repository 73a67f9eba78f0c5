package statamicsim

import (
	"fmt"
	"log/slog"

	"keyward/internal/provider/simulator"
)

// Open is like [New], but keeps the sites in the file at path, which it creates
// if need be. Every change rewrites the file, so it suits small accounts only.
func Open(path string) (*Simulator, error) {
	s := New()
	s.path = path
	if err := s.load(); err != nil {
		return nil, fmt.Errorf("load simulated sites from %s: %w", path, err)
	}
	// Save at once, so that an unwritable path is reported to the caller. Later failures can only
	// be logged.
	if err := s.save(); err != nil {
		return nil, fmt.Errorf("save simulated sites: %w", err)
	}
	return s, nil
}

// commit replaces an account's sites; the caller holds s.mu. If they cannot be
// saved they stay in memory, and the next change tries again.
func (s *Simulator) commit(token string, records []record) {
	s.accounts[token] = records
	if s.path == "" {
		return
	}
	if err := s.save(); err != nil {
		slog.Error("simulated sites were not saved", "error", err)
	}
}

func (s *Simulator) load() error {
	var accounts map[string][]Site
	if err := simulator.Load(s.path, &accounts); err != nil {
		return err
	}
	for token, sites := range accounts {
		for _, site := range sites {
			s.accounts[token] = append(s.accounts[token], newRecord(site))
		}
	}
	return nil
}

func (s *Simulator) save() error {
	accounts := make(map[string][]Site, len(s.accounts))
	for token, records := range s.accounts {
		accounts[token] = sitesOf(records)
	}
	return simulator.Save(s.path, accounts)
}
