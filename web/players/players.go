// Package players is the HTTP listener that game clients call with a player token.
//
// It checks the token, and relays each request on that player's own NATS subject, where the service decides what a
// player may do and see. It has no route to anything else, so it can face the internet behind a TLS proxy.
package players

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/playertoken"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/web/internal/longpoll"
	"github.com/muster/muster/web/internal/respond"
)

// Options configure a [Handler].
type Options struct {
	// Tokens must accept the same tokens as the service's [service.Options.PlayerTokens].
	Tokens  *playertoken.Verifier
	Client  *client.Client
	Service interface{ Info() service.Info }
	// MaxLongPolls bounds the calls that are held, by default to 20,000.
	MaxLongPolls int
	Metrics      prometheus.Registerer
}

// Handler serves POST /v1/queues/<queue>/<op> for players, and GET /healthz for a load balancer.
type Handler struct {
	options  Options
	mux      *http.ServeMux
	polls    *longpoll.Hub
	limits   limits
	requests *prometheus.CounterVec
}

// New makes a handler for a started service.
func New(options Options) *Handler {
	with := promauto.With(options.Metrics)
	h := &Handler{
		options: options, mux: http.NewServeMux(),
		polls: longpoll.NewHub(options.Client, options.Service.Info().Prefix, options.MaxLongPolls),
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "muster_player_http_requests_total", Help: "Requests to the players' listener, by status.",
		}, []string{"code"}),
	}
	longpoll.Measure(options.Metrics, "players", h.polls.Held)
	h.route("/v1/queues/{queue}/{op}", h.serve)
	h.route("GET /healthz", func(w http.ResponseWriter, _ *http.Request) int {
		return respond.Body(w, http.StatusOK, respond.TextType, []byte("ok\n"))
	})
	h.route("/", respond.UnknownPath)
	return h
}

// Server returns a server for the handler, with time-outs and limits.
func (h *Handler) Server() *http.Server {
	server := respond.NewServer(h)
	server.ConnState = limitConnections(maxConnections(), h.polls.Detached)
	return server
}

// Close answers the long polls, which a server's shutdown does not wait for.
func (h *Handler) Close() { h.polls.Close() }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.mux.ServeHTTP(w, r) }

// Any page may call: a request counts only for its token, which a browser never adds by itself.
var anyOrigin, exposedHeaders = []string{"*"}, []string{"Retry-After"}

func (h *Handler) route(pattern string, serve func(http.ResponseWriter, *http.Request) (status int)) {
	succeeded := h.requests.WithLabelValues(strconv.Itoa(http.StatusOK))
	h.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header["Access-Control-Allow-Origin"], header["Access-Control-Expose-Headers"] = anyOrigin, exposedHeaders
		if status := serve(w, r); status == http.StatusOK {
			succeeded.Inc()
		} else {
			h.requests.WithLabelValues(strconv.Itoa(status)).Inc()
		}
	})
}

func preflight(w http.ResponseWriter) int {
	w.Header().Set("Access-Control-Allow-Methods", http.MethodPost)
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, *")
	w.Header().Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusNoContent)
	return http.StatusNoContent
}

// caller is a player whose token has been verified.
type caller struct {
	*playertoken.Claims
	token string
}

func (h *Handler) authenticate(r *http.Request) (caller, *codec.Error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return caller{}, codec.Errorf(codec.Unauthorized, "send a player token as the header Authorization: Bearer <token>")
	}
	claims, err := h.options.Tokens.Verify(token)
	return caller{claims, token}, err
}

func (h *Handler) serve(w http.ResponseWriter, r *http.Request) int {
	switch r.Method {
	case http.MethodPost:
	case http.MethodOptions:
		return preflight(w)
	default:
		w.Header().Set("Allow", "POST, OPTIONS")
		return respond.Refuse(w, http.StatusMethodNotAllowed, codec.Errorf(codec.Invalid, "the method must be POST"))
	}
	from, refusal := h.authenticate(r)
	if refusal != nil {
		w.Header().Set("WWW-Authenticate", `Bearer realm="muster players"`)
		return respond.Fail(w, refusal)
	}
	player, queue := from.Player, r.PathValue("queue")
	if refusal := h.limits.enter(player); refusal != nil {
		return respond.Refuse(w, http.StatusTooManyRequests, refusal)
	}
	body, err := from.read(w, r, queue)
	if err != nil {
		h.limits.leave(player)
		return respond.Fail(w, err)
	}
	return h.polls.Serve(w, r, longpoll.Call{
		Body: body,
		Ask:  func(ctx context.Context) (codec.Reply, error) { return h.relay(ctx, player, queue, body) },
		Done: func() { h.limits.leave(player) },
	})
}

// read returns the body to relay.
func (c caller) read(w http.ResponseWriter, r *http.Request, queue string) (codec.Body, error) {
	if err := c.Permit(queue); err != nil {
		return nil, err
	}
	data, err := respond.ReadBody(w, r)
	if err != nil {
		return nil, err
	}
	route := codec.Route{Queue: queue, Op: codec.Op(r.PathValue("op")), Player: c.Player}
	if route.Op == codec.OpJoin { // the leader completes it from the token, since that takes the rules in force
		join := new(codec.Join)
		if err := codec.DecodeBody(data, join); err != nil {
			return nil, err
		}
		join.Token, join.Ticket = c.token, cmp.Or(join.Ticket, c.Ticket.Ticket)
		return join, nil
	}
	request, refusal := codec.DecodeRequest(route, data)
	if refusal != nil {
		return nil, refusal
	}
	if eta, isETA := request.Body.(*codec.ETA); isETA {
		if err := c.Permit(queue, eta.Also...); err != nil {
			return nil, err
		}
		c.completeETA(eta)
	}
	return request.Body, nil
}

// completeETA makes a question that names no rating and no player one about the token's ticket.
func (c caller) completeETA(eta *codec.ETA) {
	if eta.Rating != nil || len(eta.Players) > 0 {
		return
	}
	vouched := &c.Ticket
	eta.Players, eta.Also = vouched.Players, slices.Concat(vouched.Also, eta.Also)
	eta.Fill, eta.HeadStartMS = cmp.Or(vouched.Fill, eta.Fill), vouched.HeadStartMS
	if eta.Attributes == nil {
		eta.Attributes = vouched.Attributes
	}
}

func (h *Handler) relay(ctx context.Context, player, queue string, body codec.Body) (codec.Reply, error) {
	reply, err := h.options.Client.DoFor(ctx, player, queue, body)
	if err == nil {
		return reply, nil
	}
	refusal := *respond.RefusalFrom(h.options.Service, queue, err)
	if errors.Is(&refusal, codec.Busy) { // the cause may name folders and limits, which are the operator's affair
		refusal.Message = "matchmaking is busy; send the same request again"
	}
	return nil, &refusal
}
