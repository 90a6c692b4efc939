package config

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// maxFileBytes is also the most that a Kubernetes ConfigMap holds.
const maxFileBytes = 1 << 20

//go:embed builtin.yaml
var builtin []byte

// Load reads a YAML or JSON config and compiles its scripts, whose paths are relative to it.
// A fault in the file's content is an [*Error].
func Load(path string) (*Config, error) {
	return load(path, sources{})
}

// Parse is [Load] for a config in memory. Script paths are relative to the working folder.
func Parse(yaml []byte) (*Config, error) {
	return parser{readScript: readFile}.parse(yaml)
}

// Builtin returns the queues duel, moba, squad and royale, the default.
func Builtin() *Config {
	cfg, err := Parse(builtin)
	if err != nil {
		panic(fmt.Sprintf("built-in config: %v", err))
	}
	for name, queue := range cfg.Queues {
		queue.IsBuiltin = true
		cfg.Queues[name] = queue
	}
	return cfg
}

// load notes in read every file that its result depends on, also when it fails.
func load(path string, read sources) (*Config, error) {
	text, err := read.add(path)
	if err != nil {
		return nil, err
	}
	cfg, err := parser{folder: filepath.Dir(path), readScript: read.add}.parse(text)
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.File = path
	}
	if err != nil {
		return nil, err
	}
	cfg.path, cfg.sources = path, read
	return cfg, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d bytes", path, maxFileBytes)
	}
	return text, err
}
