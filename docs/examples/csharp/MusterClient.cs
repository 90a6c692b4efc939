// A Muster client for Unity and .NET, with no packages: copy this file into your project.
// Callbacks run where you awaited FindMatch, which in Unity is the main thread.
using System;
using System.Collections.Generic;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Runtime.Serialization;
using System.Runtime.Serialization.Json;
using System.Threading;
using System.Threading.Tasks;

namespace Muster
{
    public sealed class MusterClient
    {
        /// <summary>Hears each state of the ticket, and a fresh ETA at least every ten seconds.</summary>
        public Action<TicketState> OnUpdate = state => { };

        /// <summary>Asks the player whether they are ready. The token is cancelled once the question no longer stands.</summary>
        public Func<Match, CancellationToken, Task<bool>> OnReadyCheck = (match, over) => Task.FromResult(true);

        /// <summary>How long a request is repeated through an outage.</summary>
        public TimeSpan Patience = TimeSpan.FromMinutes(2);

        static readonly HttpClient Http = new HttpClient { Timeout = TimeSpan.FromSeconds(40) };
        static readonly TimeSpan LeavePatience = TimeSpan.FromSeconds(5);

        readonly Random jitter = new Random();
        readonly string queue, queueUrl;
        readonly Func<Task<string>> fetchToken;
        string token;

        /// <param name="url">The players' listener, such as https://match.example.com.</param>
        /// <param name="queue">The queue to play in.</param>
        /// <param name="fetchToken">Gets a player token from your backend. It is called again when one is refused.</param>
        public MusterClient(string url, string queue, Func<Task<string>> fetchToken)
        {
            this.queue = queue;
            this.fetchToken = fetchToken;
            queueUrl = url.TrimEnd('/') + "/v1/queues/" + Uri.EscapeDataString(queue) + "/";
        }

        /// <summary>
        /// Joins, and returns the match once it has a game server. A player who waits in this queue already, as after a crash
        /// or in a party that its leader has entered, follows that ticket. Cancelling leaves the queue.
        /// </summary>
        /// <exception cref="MusterException">The join was refused, or the ticket ended without a match.</exception>
        public async Task<Match> FindMatch(Join join = null, CancellationToken cancel = default(CancellationToken))
        {
            var state = await Enter(join ?? new Join());
            try
            {
                return await Follow(state, cancel);
            }
            catch (Exception) // whatever ends the search, nobody should be matched with a player who has gone
            {
                await Leave(state.Ticket);
                throw;
            }
        }

        // A join is not cancelled halfway, or it could arrive after the leave.
        async Task<TicketState> Enter(Join join)
        {
            try
            {
                return await Call("join", join.WithTicket(), CancellationToken.None);
            }
            catch (MusterException e) when (e.Error.Code == "already_queued" && e.Error.Queue == queue)
            {
                return await Call("status", new Target { Ticket = e.Error.Ticket }, CancellationToken.None);
            }
        }

        async Task<Match> Follow(TicketState state, CancellationToken cancel)
        {
            while (true)
            {
                OnUpdate(state);
                if (state.State == "left" || state.State == "expired")
                    throw new MusterException(new Error { Code = state.State, Message = state.Reason });
                if (state.State == "matched" && !string.IsNullOrEmpty(state.Match.Connection))
                    return state.Match;
                state = state.State == "proposed" ? await ReadyCheck(state, cancel) : await Poll(state, cancel);
            }
        }

        // Asks the player while watching the proposal, which another player's answer may end first.
        async Task<TicketState> ReadyCheck(TicketState proposal, CancellationToken cancel)
        {
            using (var over = CancellationTokenSource.CreateLinkedTokenSource(cancel))
            {
                try
                {
                    var answer = OnReadyCheck(proposal.Match, over.Token);
                    var outcome = AwaitOutcome(proposal, over.Token);
                    if (await Task.WhenAny(answer, outcome) == answer)
                        await Call(await answer ? "accept" : "decline", new Target { Match = proposal.Match.Id }, cancel);
                    return await outcome;
                }
                finally
                {
                    over.Cancel();
                }
            }
        }

        async Task<TicketState> AwaitOutcome(TicketState proposal, CancellationToken cancel)
        {
            while (true)
            {
                var state = await Poll(proposal, cancel);
                if (state.State != "proposed" || state.Match.Id != proposal.Match.Id) return state;
            }
        }

        Task<TicketState> Poll(TicketState seen, CancellationToken cancel) =>
            Call("status?wait=10s&seen=" + seen.State + "&match=" + seen.Match?.Id, new Target { Ticket = seen.Ticket }, cancel);

        async Task Leave(string ticket)
        {
            using (var patience = new CancellationTokenSource(LeavePatience))
            {
                try
                {
                    await Call("leave", new Target { Ticket = ticket }, patience.Token);
                }
                catch (Exception e) when (e is MusterException || e is OperationCanceledException)
                {
                    // It has been matched, or it will expire.
                }
            }
        }

        // Sends the same request until it is answered: every request here is safe to repeat.
        async Task<TicketState> Call(string op, object body, CancellationToken cancel)
        {
            var giveUpAt = DateTime.UtcNow + Patience;
            var renewed = false;
            for (var pauseMs = 250; ; pauseMs = Math.Min(2 * pauseMs, 4000))
            {
                token = token ?? await fetchToken();
                var reply = await Post(op, body, cancel);
                if (reply.Error == null) return reply;
                if (reply.Error.Code == "unauthorized" && !renewed)
                {
                    token = null;
                    renewed = true;
                    continue;
                }
                if (reply.Error.Code != "busy" || DateTime.UtcNow > giveUpAt) throw new MusterException(reply.Error);
                await Task.Delay(jitter.Next(pauseMs / 2, pauseMs), cancel);
            }
        }

        // Whatever is not Muster's own reply, such as a lost connection or a proxy's error page, counts as busy.
        async Task<Reply> Post(string op, object body, CancellationToken cancel)
        {
            try
            {
                using (var request = new HttpRequestMessage(HttpMethod.Post, queueUrl + op))
                {
                    request.Headers.Authorization = new AuthenticationHeaderValue("Bearer", token);
                    request.Content = new ByteArrayContent(ToJson(body));
                    using (var response = await Http.SendAsync(request, cancel))
                    {
                        var reply = (Reply)Serializer(typeof(Reply)).ReadObject(await response.Content.ReadAsStreamAsync());
                        return reply?.State != null || reply?.Error != null ? reply : Busy("HTTP " + (int)response.StatusCode);
                    }
                }
            }
            catch (Exception e) when (e is HttpRequestException || e is WebException || e is IOException ||
                                      e is SerializationException || e is OperationCanceledException)
            {
                cancel.ThrowIfCancellationRequested();
                return Busy(e.Message);
            }
        }

        static Reply Busy(string cause) => new Reply { Error = new Error { Code = "busy", Message = cause } };

        static DataContractJsonSerializer Serializer(Type type) =>
            new DataContractJsonSerializer(type, new DataContractJsonSerializerSettings { UseSimpleDictionaryFormat = true });

        static byte[] ToJson(object value)
        {
            var json = new MemoryStream();
            Serializer(value.GetType()).WriteObject(json, value);
            return json.ToArray();
        }
    }

    /// <summary>What the player adds to their token's ticket. Everything is optional.</summary>
    [DataContract]
    public sealed class Join
    {
        /// <summary>Set it only if the token names the ticket's id.</summary>
        [DataMember(Name = "ticket")] public string Ticket;
        [DataMember(Name = "players", EmitDefaultValue = false)] public Player[] Players;
        [DataMember(Name = "attributes", EmitDefaultValue = false)] public Dictionary<string, string[]> Attributes;
        [DataMember(Name = "avoid", EmitDefaultValue = false)] public string[] Avoid;
        [DataMember(Name = "require", EmitDefaultValue = false)] public Requirement[] Require;
        /// <summary>False asks for a team to this ticket alone.</summary>
        [DataMember(Name = "fill", EmitDefaultValue = false)] public bool? Fill;
        [DataMember(Name = "also", EmitDefaultValue = false)] public string[] Also;
        /// <summary>Release the player from their last match.</summary>
        [DataMember(Name = "again")] public bool Again = true;

        internal Join WithTicket()
        {
            var copy = (Join)MemberwiseClone();
            copy.Ticket = Ticket ?? Guid.NewGuid().ToString("N");
            return copy;
        }
    }

    [DataContract]
    public sealed class Player
    {
        /// <summary>By default, the token's player.</summary>
        [DataMember(Name = "id", EmitDefaultValue = false)] public string Id;
        [DataMember(Name = "roles", EmitDefaultValue = false)] public string[] Roles;
        [DataMember(Name = "latency_ms", EmitDefaultValue = false)] public Dictionary<string, double> LatencyMs;
        [DataMember(Name = "data", EmitDefaultValue = false)] public string Data;
    }

    /// <summary>A condition on the other players, such as a range of ratings.</summary>
    [DataContract]
    public sealed class Requirement
    {
        [DataMember(Name = "attribute")] public string Attribute;
        [DataMember(Name = "in", EmitDefaultValue = false)] public string[] In;
        [DataMember(Name = "not_in", EmitDefaultValue = false)] public string[] NotIn;
        [DataMember(Name = "min", EmitDefaultValue = false)] public double? Min;
        [DataMember(Name = "max", EmitDefaultValue = false)] public double? Max;
        /// <summary>everyone (the default), teammates or opponents.</summary>
        [DataMember(Name = "of", EmitDefaultValue = false)] public string Of;
        [DataMember(Name = "until_ms", EmitDefaultValue = false)] public long UntilMs;
    }

    [DataContract]
    public class TicketState
    {
        [DataMember(Name = "ticket")] public string Ticket;
        /// <summary>queued, proposed, matched, left or expired.</summary>
        [DataMember(Name = "state")] public string State;
        [DataMember(Name = "waited_ms")] public long WaitedMs;
        /// <summary>While queued: the expected remaining wait, and one that nine in ten do not exceed.</summary>
        [DataMember(Name = "eta_ms")] public long EtaMs;
        [DataMember(Name = "eta_high_ms")] public long EtaHighMs;
        [DataMember(Name = "waiting_on")] public Obstacle WaitingOn;
        [DataMember(Name = "reason")] public string Reason;
        [DataMember(Name = "match")] public Match Match;
    }

    [DataContract]
    public sealed class Obstacle
    {
        [DataMember(Name = "code")] public string Code;
        [DataMember(Name = "message")] public string Message;
    }

    [DataContract]
    public sealed class Match
    {
        [DataMember(Name = "match")] public string Id;
        [DataMember(Name = "queue")] public string Queue;
        [DataMember(Name = "teams")] public Team[] Teams;
        [DataMember(Name = "region")] public string Region;
        [DataMember(Name = "connection")] public string Connection;
        /// <summary>When the ready check ends, in Unix time.</summary>
        [DataMember(Name = "deadline_ms")] public long DeadlineMs;
    }

    [DataContract]
    public sealed class Team
    {
        [DataMember(Name = "name")] public string Name;
        [DataMember(Name = "players")] public Seat[] Players;
    }

    [DataContract]
    public sealed class Seat
    {
        [DataMember(Name = "id")] public string Id;
        [DataMember(Name = "role")] public string Role;
    }

    [DataContract]
    public sealed class Error
    {
        /// <summary>An error code of the protocol; or left or expired, with the ticket's reason as the message.</summary>
        [DataMember(Name = "code")] public string Code;
        [DataMember(Name = "message")] public string Message;
        [DataMember(Name = "ticket")] public string Ticket;
        [DataMember(Name = "queue")] public string Queue;
    }

    public sealed class MusterException : Exception
    {
        public readonly Error Error;

        public MusterException(Error error) : base(error.Code + ": " + error.Message) { Error = error; }
    }

    [DataContract]
    sealed class Reply : TicketState
    {
        [DataMember(Name = "error")] public Error Error;
    }

    [DataContract]
    sealed class Target
    {
        [DataMember(Name = "ticket", EmitDefaultValue = false)] public string Ticket;
        [DataMember(Name = "match", EmitDefaultValue = false)] public string Match;
    }
}
