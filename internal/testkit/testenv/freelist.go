package testenv

import "sync"

// freeList holds resources that a test has finished with, so that another test can reuse them.
type freeList[T any] struct {
	mu    sync.Mutex
	items []T
}

func (s *freeList[T]) take() (item T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.items) - 1
	if last < 0 {
		return item, false
	}
	item = s.items[last]
	s.items = s.items[:last]
	return item, true
}

func (s *freeList[T]) put(item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, item)
}
