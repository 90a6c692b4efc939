package config

import (
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/muster/muster/codec"
)

const (
	defaultWebhookTimeout     = 15 * time.Second
	defaultWebhookConcurrency = 32
	maxWebhookConcurrency     = 1024
)

// Webhook is an HTTP endpoint that is sent stored events.
type Webhook struct {
	URL    string
	Events []codec.EventName
	// SecretEnv names the environment variable that holds the signing secret.
	SecretEnv string
	// Queues narrows the events. None means all of the shard's queues.
	Queues []string
	// Timeout bounds one attempt, and Concurrency the attempts under way.
	Timeout     time.Duration
	Concurrency int
}

func webhooks(v value) (map[string]Webhook, error) {
	entries, err := v.entries("a map from each webhook's name to its url, events and secret_env")
	if err != nil {
		return nil, err
	}
	hooks := make(map[string]Webhook, len(entries))
	for _, entry := range entries {
		if !codec.IsName(entry.name) {
			return nil, entry.errorf("a webhook's name must match %s", codec.NamePattern)
		}
		hooks[entry.name], err = webhook(entry)
		if err != nil {
			return nil, err
		}
	}
	return hooks, nil
}

func webhook(v value) (Webhook, error) {
	hook := Webhook{Timeout: defaultWebhookTimeout, Concurrency: defaultWebhookConcurrency}
	given, err := keys{
		"url":         into(&hook.URL, httpURL),
		"events":      into(&hook.Events, listOf("a list of events, such as [match.formed]", storedEvent)),
		"secret_env":  into(&hook.SecretEnv, variableName),
		"queues":      into(&hook.Queues, listOf("a list of queues, such as [duel]", text)),
		"timeout":     into(&hook.Timeout, duration),
		"concurrency": into(&hook.Concurrency, count),
	}.read(v, "url", "events", "secret_env")
	switch queues, narrowed := given["queues"]; {
	case err != nil:
		return hook, err
	case len(hook.Events) == 0:
		return hook, given["events"].errorf("needs at least one event, such as match.formed")
	case narrowed && len(hook.Queues) == 0:
		return hook, queues.errorf("needs at least one queue; leave it out for all of them")
	case hook.Concurrency > maxWebhookConcurrency:
		return hook, given["concurrency"].errorf("must be at most %d", maxWebhookConcurrency)
	}
	return hook, nil
}

// httpURL does not quote a wrong URL, which may hold a password.
func httpURL(v value) (string, error) {
	address, err := url.Parse(v.node.Value)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", v.errorf("must be a URL such as https://games.example.com/hook")
	}
	return v.node.Value, nil
}

func storedEvent(v value) (codec.EventName, error) {
	stored := map[string]codec.EventName{}
	for _, name := range codec.EventNames() {
		if name.Stored() {
			stored[string(name)] = name
		}
	}
	return oneOf(stored)(v)
}

var variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// variableName does not quote a wrong name, which is likely to be the secret itself.
func variableName(v value) (string, error) {
	if !variablePattern.MatchString(v.node.Value) || strings.HasPrefix(v.node.Value, "whsec_") {
		return "", v.errorf("must name the environment variable that holds the secret, such as HOOK_SECRET")
	}
	return v.node.Value, nil
}

// checkWebhookQueues catches a mistyped queue, whose events would never be sent.
func checkWebhookQueues(cfg *Config, v value) error {
	if len(cfg.Webhooks) == 0 {
		return nil
	}
	entries, err := v.entries("a map")
	for _, entry := range entries {
		for _, queue := range cfg.Webhooks[entry.name].Queues {
			if _, known := cfg.Queues[queue]; !known {
				return entry.missing("queues").errorf("there is no queue %.80q; the queues are %s", queue, sortedNames(cfg.Queues))
			}
		}
	}
	return err
}
