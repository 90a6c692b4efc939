package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/cmd/muster/internal/render"
	"github.com/muster/muster/service/config"
)

// configFlag is the --config of every command that can do without a file.
type configFlag struct {
	Config string `env:"MUSTER_CONFIG" placeholder:"FILE" help:"The queues, in YAML. Without it: the built-in duel, royale, moba and squad."`
}

func (f configFlag) load() (*config.Config, error) {
	if f.Config == "" {
		return config.Builtin(), nil
	}
	return config.Load(f.Config)
}

type checkCmd struct {
	Config string `required:"" env:"MUSTER_CONFIG" placeholder:"FILE" help:"The config to validate."`
}

func (c *checkCmd) Run() error {
	cfg, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s is valid. Queues: %s\n%s\n", c.Config, strings.Join(slices.Sorted(maps.Keys(cfg.Queues)), ", "), render.Queues(cfg))
	return err
}
