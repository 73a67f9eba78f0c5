package testenv

import "sync"

// shelf holds what one test has finished with, for the next.
type shelf[T any] struct {
	mu    sync.Mutex
	items []T
}

func (s *shelf[T]) take() (item T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.items) - 1
	if ok = last >= 0; ok {
		item, s.items = s.items[last], s.items[:last]
	}
	return item, ok
}

func (s *shelf[T]) put(item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, item)
}
