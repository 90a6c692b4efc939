package filestore

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/service/internal/coder"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withServer runs a plain nats-server on a data folder, so that these tests fail if its file format changes.
func withServer(t *testing.T, dataDir string, work func(jetstream.JetStream)) {
	t.Helper()
	srv := must(server.NewServer(&server.Options{JetStream: true, StoreDir: dataDir, DontListen: true, NoSigs: true}))
	srv.Start()
	defer srv.WaitForShutdown()
	defer srv.Shutdown()
	if !srv.ReadyForConnections(time.Minute) {
		t.Fatal("the server does not start")
	}
	nc := must(nats.Connect("", nats.InProcessServer(srv)))
	defer nc.Close()
	work(must(jetstream.New(nc)))
}

const (
	// smallBlocks is a limit under which the server makes blocks of 32 KB, each with perBlock messages.
	smallBlocks, perBlock = 120_000, 5
	journal, events       = "MM_JOURNAL_main", "MM_EVENTS"
)

// newStore returns a data folder with a stream of so many messages.
func newStore(t *testing.T, name string, count, size int, header func(sequence int) string) (dataDir string, s stream) {
	t.Helper()
	dataDir = t.TempDir()
	withServer(t, dataDir, func(js jetstream.JetStream) {
		must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Description: "Muster's", Subjects: []string{"s"}, MaxBytes: smallBlocks}))
		for i := 1; i <= count; i++ {
			must(js.PublishMsg(t.Context(), &nats.Msg{Subject: "s", Header: nats.Header{header(i): {"1"}}, Data: make([]byte, size)}))
		}
	})
	f := Folders{DataDir: dataDir}
	f.Find()
	check(t, f.Sync())
	s, _ = openStream(filepath.Join(dataDir, "jetstream", "$G", "streams", name))
	return dataDir, s
}

func plain(int) string { return "Plain" }

func sequences(b block) (all []uint64) {
	for _, r := range b.records {
		all = append(all, r.sequence)
	}
	return all
}

func TestAnyFlippedBitCostsExactlyItsRecord(t *testing.T) {
	t.Parallel()
	_, s := newStore(t, journal, 3, 10, plain)
	data := must(os.ReadFile(s.blockPath(1)))
	whole := readBlock(journal, 1, data)
	if whole.badBytes > 0 || !slices.Equal(sequences(whole), []uint64{1, 2, 3}) {
		t.Fatalf("a whole block reads as %+v", whole)
	}
	for bit := range 8 * len(data) {
		flipped, hit := slices.Clone(data), bit/8/(len(data)/3)
		flipped[bit/8] ^= 1 << (bit % 8)
		got := readBlock(journal, 1, flipped)
		if !slices.Equal(sequences(got), slices.Delete(sequences(whole), hit, hit+1)) || got.isTorn() != (hit == 2) {
			t.Fatalf("with bit %d flipped, it reads %v; torn: %v", bit, sequences(got), got.isTorn())
		}
	}
}

// stored lists the sequences that the server can read.
func stored(t *testing.T, dataDir, name string) (all []int) {
	t.Helper()
	withServer(t, dataDir, func(js jetstream.JetStream) {
		stream := must(js.Stream(t.Context(), name))
		for sequence := range stream.CachedInfo().State.LastSeq {
			if _, err := stream.GetMsg(t.Context(), sequence+1); err == nil {
				all = append(all, int(sequence+1))
			}
		}
	})
	return all
}

func span(first, last int) (all []int) {
	for i := first; i <= last; i++ {
		all = append(all, i)
	}
	return all
}

func TestRepairKeepsAllThatCanBeReadOrOnlyAWholeStart(t *testing.T) {
	t.Parallel()
	const count, size = 2*perBlock + 3, 6000
	flip := func(path string) error {
		data := must(os.ReadFile(path))
		data[len(data)/2]++
		return os.WriteFile(path, data, 0o600)
	}
	halve := func(path string) error { return os.Truncate(path, must(os.Stat(path)).Size()/2) }
	trimmed := func(sequence int) string {
		return cmp.Or(map[int]string{perBlock + 2: coder.SnapshotFirstHeader, perBlock + 3: coder.SnapshotLastHeader}[sequence], plain(sequence))
	}
	for name, c := range map[string]struct {
		stream string
		header func(int) string
		block  int
		damage func(string) error
		// finding is a part of what is found. alone is what a lone node keeps, and replica the last that a replica does.
		finding string
		alone   []int
		replica int
	}{
		"a flipped bit":            {journal, plain, 2, flip, "cannot be read", slices.Concat(span(1, 7), span(9, count)), 7},
		"a flip in the last block": {journal, plain, 3, flip, "cannot be read", append(span(1, 11), count), 11},
		"a halved block":           {journal, plain, 1, halve, "messages 3 to 5 are missing", slices.Concat(span(1, 2), span(6, count)), 2},
		"a deleted block":          {events, plain, 2, os.Remove, "messages 6 to 10 are missing", slices.Concat(span(1, 5), span(11, count)), 5},
		"a journal's lost start":   {journal, plain, 1, os.Remove, "no whole snapshot", span(6, count), 0},
		"a trimmed journal":        {journal, trimmed, 1, os.Remove, "", span(6, count), count},
		"the events' lost start":   {events, plain, 1, os.Remove, "blocks before", span(6, count), 0},
		"a torn write":             {journal, plain, 3, halve, "", span(1, 11), 11},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dataDir, s := newStore(t, c.stream, count, size, c.header)
			if damaged := must(Repair(dataDir)); len(damaged) > 0 || len(s.blockIndexes()) != 3 {
				t.Fatalf("a whole store of %d blocks has %v", len(s.blockIndexes()), damaged)
			}
			check(t, c.damage(s.blockPath(c.block)))
			replicaDir := t.TempDir()
			check(t, os.CopyFS(replicaDir, os.DirFS(dataDir)))

			found := fmt.Sprint(must(Repair(dataDir)))
			if !strings.Contains(found, c.finding) || (c.finding == "") != (found == "[]") {
				t.Errorf("it found %s, want %q", found, c.finding)
			}
			if got := stored(t, dataDir, c.stream); !slices.Equal(got, c.alone) {
				t.Errorf("a lone node keeps %v, want %v", got, c.alone)
			}

			replica, _ := openStream(strings.Replace(filepath.Dir(s.blockDir), dataDir, replicaDir, 1))
			replica.Replicas, replica.originals = 3, t.TempDir()
			must(replica.repair())
			if got := stored(t, replicaDir, c.stream); !slices.Equal(got, slices.DeleteFunc(c.alone, func(n int) bool { return n > c.replica })) {
				t.Errorf("a replica keeps %v, want those up to %d", got, c.replica)
			}
		})
	}
}

func TestWhatTheServerDropsItselfIsNoDamage(t *testing.T) {
	t.Parallel()
	dataDir, _ := newStore(t, events, 3*perBlock, 6000, plain)
	for name, drop := range map[string]func(jetstream.JetStream, jetstream.Stream){
		"the last of a block": func(_ jetstream.JetStream, s jetstream.Stream) { check(t, s.DeleteMsg(t.Context(), perBlock)) },
		"a whole block": func(_ jetstream.JetStream, s jetstream.Stream) {
			for _, sequence := range span(perBlock+1, 2*perBlock) {
				check(t, s.SecureDeleteMsg(t.Context(), uint64(sequence)))
			}
		},
		"past max_bytes": func(js jetstream.JetStream, _ jetstream.Stream) {
			for range 4 * perBlock {
				must(js.Publish(t.Context(), "s", make([]byte, 6000)))
			}
		},
		"a purge": func(_ jetstream.JetStream, s jetstream.Stream) { check(t, s.Purge(t.Context())) },
	} {
		copied := t.TempDir()
		check(t, os.CopyFS(copied, os.DirFS(dataDir)))
		withServer(t, copied, func(js jetstream.JetStream) { drop(js, must(js.Stream(t.Context(), events))) })
		if damaged := must(Repair(copied)); len(damaged) > 0 {
			t.Errorf("%s: %v", name, damaged)
		}
	}
}
