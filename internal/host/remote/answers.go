package remote

import (
	"sync"

	"golang.org/x/crypto/ssh"
)

// answers remembers what the operator said, so that nothing is asked twice.
type answers struct {
	prompter Prompter
	asking   sync.Mutex
	keys     memo[unlockedKey]   // by the key file's content
	hostKeys memo[hostKeyAnswer] // by known_hosts file and host

	reading   sync.Mutex
	passwords memo[*password]    // by user, or by file and its content
	pipes     memo[passwordFile] // by path
}

type hostKeyAnswer struct {
	key ssh.PublicKey
	err error // nil is trust
}

type unlockedKey struct {
	signer ssh.Signer
	err    error
}

// memo can be read while a question is open, so that other logins carry on.
type memo[T any] struct {
	mu     sync.Mutex
	values map[string]T
}

func (m *memo[T]) get(key string) (T, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.values[key]
	return value, ok
}

// question returns the question that fills in key, one at a time under asking.
func (m *memo[T]) question(asking *sync.Mutex, key string, ask func() T) *question {
	return &question{ask: func() {
		asking.Lock()
		defer asking.Unlock()
		if _, answered := m.get(key); answered {
			return
		}
		value := ask()
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.values == nil {
			m.values = map[string]T{}
		}
		m.values[key] = value
	}}
}

// obtain returns the value of key, which it asks for if there is none yet.
func (m *memo[T]) obtain(asking *sync.Mutex, key string, ask func() T) T {
	value, known := m.get(key)
	if !known {
		m.question(asking, key, ask).ask()
		value, _ = m.get(key)
	}
	return value
}
