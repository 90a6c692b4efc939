package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestADefinitionGivesItsQueueBack(t *testing.T) {
	for _, text := range []string{everyKey, string(builtin), duelWith(`roles: ["null"]`), duelWith(`shared: ["a: b, #c", "<<", 010]`)} {
		cfg, err := Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, queue := range cfg.Queues {
			again, err := queue.Definition.Parse()
			if err != nil {
				t.Fatalf("%s: %v", queue.Definition.YAML, err)
			}
			assertEqual(t, again, queue)
		}
	}
}

func TestADefinitionIgnoresLayoutAndOutlivesItsScript(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rules.lua")
	if err := os.WriteFile(path, []byte("function score() return 7 end"), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := Parse([]byte(`queues:
  a: &a {teams: [1, 1], rating_gap: 5, script: '` + path + `'}
  b:
    rating_gap: 5 # the same
    <<: *a`))
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, cfg.Queues["a"].Definition, cfg.Queues["b"].Definition)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if again, err := cfg.Queues["b"].Definition.Parse(); err != nil || !again.Rules.Script.Defines().Score {
		t.Errorf("got %+v, %v", again, err)
	}
}
