package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/cmd/muster/internal/daemon"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

// rig is a running host and the connections to it.
type rig struct {
	Options
	row    string
	host   pipe
	at     hostAddresses
	prefix codec.Prefix
	nc     *nats.Conn
	js     jetstream.JetStream
	client *client.Client
	// playerSecret signs the tokens of the rows that have players.
	playerSecret string
	// lastID keeps every ticket and player of a row distinct.
	lastID atomic.Uint64
}

func withRig(ctx context.Context, options Options, r row) (err error) {
	dir, err := os.MkdirTemp("", "muster-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// On an existing system, a prefix of its own keeps the load away from every real queue.
	rig := &rig{Options: options, row: r.name, prefix: codec.Prefix("bench" + client.NewID()[:8])}
	settings := hostSettings{NATS: options.NATS, Prefix: rig.prefix, DataDir: dir, LiveGame: r.name == gameRow || r.name == clusterRow}
	if r.name == signedRow || r.name == pollsRow {
		rig.playerSecret = rand.Text() + rand.Text()
		settings.Players = daemon.PlayerFlags{Secret: rig.playerSecret, HTTP: freePort}
	}
	if r.name == latencyRow {
		// A journal is compacted only once it outgrows the state, which the default retention puts minutes away.
		settings.MaxRetained = 1 + options.Waiting/retainedShare
	}
	if options.NATS.Server != "" {
		if err := rig.connect(); err != nil { // the host would wait for ever
			return err
		}
	}
	defer func() { err = errors.Join(err, rig.disconnect(context.WithoutCancel(ctx))) }()
	hosts := []hostSettings{settings}
	if r.name == clusterRow {
		hosts, err = clusterNodes(settings)
		if err != nil {
			return err
		}
	}
	stop, err := rig.startHosts(hosts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	if options.NATS.Server == "" {
		if err := rig.connect(); err != nil {
			return err
		}
	}
	return r.measure(ctx, rig)
}

// startHosts returns once all are ready, and points the rig at the one that leads.
func (r *rig) startHosts(all []hostSettings) (stop func() error, err error) {
	var hosts []*host
	stop = func() (err error) {
		for _, h := range hosts {
			err = errors.Join(err, h.stop())
		}
		return err
	}
	for _, settings := range all {
		h, err := startHost(r.HostCommand, settings)
		if err != nil {
			return nil, errors.Join(err, stop())
		}
		hosts = append(hosts, h)
	}
	for _, h := range hosts {
		var at hostAddresses
		if err := h.Decode(&at); err != nil {
			return nil, fmt.Errorf("the service did not start: %w", cmp.Or(stop(), err))
		}
		if at.Leads {
			r.host, r.at = h.pipe, at
		}
	}
	return stop, nil
}

// host is a process that runs [Host].
type host struct {
	pipe
	stop func() error
}

func startHost(command []string, settings hostSettings) (*host, error) {
	process := exec.Command(command[0], command[1:]...)
	process.Stderr = os.Stderr
	in, inErr := process.StdinPipe()
	out, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr, process.Start()); err != nil {
		return nil, err
	}
	h := &host{newPipe(out, in), func() error { return errors.Join(in.Close(), process.Wait()) }}
	if err := h.Encode(settings); err != nil {
		return nil, errors.Join(err, h.stop())
	}
	return h, nil
}

func (r *rig) connect() (err error) {
	flags := r.NATS
	flags.Server = cmp.Or(flags.Server, r.at.NATS)
	r.nc, err = flags.Connect()
	if err != nil {
		return err
	}
	r.js, err = jetstream.New(r.nc)
	if err != nil {
		return err
	}
	r.client, err = client.New(r.nc, client.Options{Prefix: r.prefix})
	return err
}

// disconnect takes the row's streams off an existing system.
func (r *rig) disconnect(ctx context.Context) (err error) {
	defer r.nc.Close()
	if r.NATS.Server == "" || r.js == nil {
		return nil
	}
	names := r.js.StreamNames(ctx)
	for name := range names.Name() {
		if strings.HasPrefix(name, r.prefix.Stream("")) {
			err = errors.Join(err, r.js.DeleteStream(ctx, name))
		}
	}
	return errors.Join(err, names.Err())
}

// metric sums a metric of the host over its labels.
func (r *rig) metric(ctx context.Context, name string) (total float64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.at.HTTP+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+r.NATS.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	err = fmt.Errorf("the service has no metric %s", name)
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			var value float64
			value, err = strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			total += value
		}
	}
	return total, err
}
