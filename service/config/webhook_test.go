package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/codec"
)

const hookedQueue = "queues: {duel: {teams: [1, 1], rating_gap: 10}}\nwebhooks:\n  "

func TestWebhookDefaults(t *testing.T) {
	cfg := mustParse(t, hookedQueue+`allocator: {url: "https://games.example.com/hook", events: [match.formed], secret_env: HOOK_SECRET}`)
	assertEqual(t, cfg.Webhooks, map[string]Webhook{"allocator": {
		URL: "https://games.example.com/hook", Events: []codec.EventName{codec.MatchFormed}, SecretEnv: "HOOK_SECRET",
		Timeout: 15 * time.Second, Concurrency: 32,
	}})
}

func TestWebhookMistakesAreNamedWithoutSecrets(t *testing.T) {
	for hook, want := range map[string]string{
		`a: {url: "ftp://me:hidden@h", events: [match.formed], secret_env: S}`:         "webhooks.a.url: must be a URL",
		`a: {url: "http://h", events: [ticket.queued], secret_env: S}`:                 "webhooks.a.events[0]: must be one of match.assigned",
		`a: {url: "http://h", events: [], secret_env: S}`:                              "webhooks.a.events: needs at least one",
		`a: {url: "http://h", events: [match.formed]}`:                                 "webhooks.a.secret_env: is required",
		`a: {url: "http://h", events: [match.formed], secret_env: whsec_hidden}`:       "must name the environment variable",
		`a: {url: "http://h", events: [match.formed], secret_env: S, queues: [dual]}`:  `webhooks.a.queues: there is no queue "dual"`,
		`a: {url: "http://h", events: [match.formed], secret_env: S, queues: []}`:      "leave it out",
		`a: {url: "http://h", events: [ticket.left], secret_env: S, concurrency: 2e3}`: "at most 1024",
		`a.b: {url: "http://h", events: [match.formed], secret_env: S}`:                "name must match",
	} {
		_, err := Parse([]byte(hookedQueue + hook))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hidden") {
			t.Errorf("%s: got %s, want %s", hook, got, want)
		}
	}
}
