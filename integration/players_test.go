package integration

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/playertoken"
)

const playerSecret = "a secret of thirty-two bytes ...."

// callAs posts to a players' listener, and returns the reply or the error as text.
func callAs(player, listener, path string) string {
	ticket := codec.Join{Players: []codec.Player{{ID: player, Rating: new(1500.0)}}}
	token := must(playertoken.Sign(playertoken.Claims{Player: player, Expires: time.Now().Add(time.Hour), Ticket: ticket}, playerSecret))
	request := must(http.NewRequest(http.MethodPost, "http://"+listener+"/v1/queues/"+path, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var reply strings.Builder
	_, _ = io.Copy(&reply, response.Body) // a cut-off body fails whatever looks at it
	return reply.String()
}

func TestLongPollsOutlastAKilledLeader(t *testing.T) {
	t.Parallel()
	_, url := rig.NATS(t, rig.JetStream(t))
	rig.Connect(t, url).Close()
	yaml := rig.File(t, "muster.yaml", "queues: {duel: &q {teams: [1, 1], rating_gap: 1, tick: 10ms}, fleeting: {<<: *q, ticket_ttl: 3s}}")
	start := func(name string) (*rig.Process, string) {
		listener := rig.Address()
		return rig.Muster(t, name, "--config", yaml, "--server", url, "--player-secret", playerSecret, "--player-http", listener).Start().AwaitReady(), listener
	}
	leader, _ := start("leader")
	standby, listener := start("standby")

	queues, replies := []string{"duel", "fleeting"}, make(chan string, 2)
	for _, queue := range queues {
		mustContain(t, callAs(queue+"|ana", listener, queue+"/join"), `"queued"`)
		go func() { replies <- callAs(queue+"|ana", listener, queue+"/status?wait=60s&seen=queued") }()
	}
	rig.Eventually(t, "the standby holds the calls", func() bool { return standby.Metric(`muster_long_polls{listener="players"}`) == 2 })
	if leader.Metric("muster_leader") != 1 {
		t.Fatal("the first process does not lead")
	}
	leader.Stop(syscall.SIGKILL)
	rig.Eventually(t, "the standby leads", func() bool { return standby.Metric("muster_leader") == 1 })

	for _, queue := range queues {
		mustContain(t, callAs(queue+"|bob", listener, queue+"/join"), `"queued"`)
		select {
		case reply := <-replies:
			mustContain(t, reply, `"state":"matched"`, queue+"|bob")
		case <-time.After(30 * time.Second):
			t.Fatalf("the call to %s has not heard of its match", queue)
		}
	}
}
