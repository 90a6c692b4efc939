package main

import (
	"context"
	"os"
	"time"

	"github.com/muster/muster/cmd/muster/internal/bench"
	"github.com/muster/muster/cmd/muster/internal/dial"
)

type benchCmd struct {
	Rows     []string      `arg:"" optional:"" name:"row" enum:"${bench_rows}" help:"What to measure, of ${bench_rows}; by default all but ops."`
	Duration time.Duration `short:"d" default:"5s" help:"How long each load and each baseline runs."`
	Waiting  uint32        `default:"100000" help:"Unmatchable tickets that wait during latency and ops."`
	Profile  string        `type:"existingdir" placeholder:"DIR" help:"Write a CPU profile of the service's process under each load."`
	JSON     bool          `env:"MUSTER_JSON" help:"Print JSON, one result a line."`
	NATS     dial.Flags    `group:"Existing NATS system" embed:"" set:"server_help=Measure on these NATS servers, under a prefix whose streams are deleted afterwards."`
	Host     bool          `hidden:""`
}

func (*benchCmd) Help() string {
	return `Each row starts its own service on a throwaway store in the temporary folder, with durability on.
No running service is touched.

    royale, duel, moba  joins over NATS that are journalled, matched and published
    json                the same for royale, in JSON
    client, client-3    joins through the Go client, from 100 callers and from 3
    http, http-1000     joins through /join, on 100 and 1,000 connections
    v1, v1-1000         the same through /v1
    game                a live game's mix of requests, and their reply times
    cluster             the same on a cluster of three
    latency             reply times at 10,000 joins a second
    idle                CPU with nothing to do
    ops                 every op, through each interface that has it`
}

func (c *benchCmd) Run(ctx context.Context) error {
	if c.Host {
		return bench.Host(ctx, os.Stdin, os.Stdout)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return bench.Run(ctx, bench.Options{
		Rows: c.Rows, Duration: c.Duration, Waiting: int(c.Waiting), HostCommand: []string{self, "bench", "--host"},
		NATS: c.NATS, ProfileDir: c.Profile, JSON: c.JSON, Out: os.Stdout,
	})
}
