asyncapi: 3.0.0
info:
  title: Muster
  version: 0.1.0
  license: {name: MIT}
  description: >-
    Matchmaking over NATS, as the service sees it: it receives requests and sends events. protocol.md gives the
    meaning of each field. A request is JSON or MessagePack, with the same fields, and its reply uses the same
    encoding. Events and notices use the service's --events format. Subjects are shown with the default prefix, mm.
    Lengths of text are limits in bytes of UTF-8.
defaultContentType: application/msgpack
servers:
  local: {host: "127.0.0.1:4222", protocol: nats}

channels:
  join:
    address: mm.queue.{queue}.join
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Join: {$ref: "#/components/messages/Join"}}
  join.player:
    address: mm.queue.{queue}.join.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {Join: {$ref: "#/components/messages/Join"}}
  leave:
    address: mm.queue.{queue}.leave
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  leave.player:
    address: mm.queue.{queue}.leave.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  status:
    address: mm.queue.{queue}.status
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  status.player:
    address: mm.queue.{queue}.status.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  remove:
    address: mm.queue.{queue}.remove
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  remove.player:
    address: mm.queue.{queue}.remove.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  eta:
    address: mm.queue.{queue}.eta
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {ETA: {$ref: "#/components/messages/ETA"}}
  eta.player:
    address: mm.queue.{queue}.eta.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {ETA: {$ref: "#/components/messages/ETA"}}
  stats:
    address: mm.queue.{queue}.stats
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Stats: {$ref: "#/components/messages/Stats"}}
  stats.player:
    address: mm.queue.{queue}.stats.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {Stats: {$ref: "#/components/messages/Stats"}}
  swap:
    address: mm.queue.{queue}.swap
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Swap: {$ref: "#/components/messages/Swap"}}
  accept:
    address: mm.queue.{queue}.accept
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  accept.player:
    address: mm.queue.{queue}.accept.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  decline:
    address: mm.queue.{queue}.decline
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  decline.player:
    address: mm.queue.{queue}.decline.{player}
    parameters: {queue: {$ref: "#/components/parameters/queue"}, player: {$ref: "#/components/parameters/player"}}
    messages: {Target: {$ref: "#/components/messages/Target"}}
  assign:
    address: mm.queue.{queue}.assign
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Assign: {$ref: "#/components/messages/Assign"}}
  requeue:
    address: mm.queue.{queue}.requeue
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Requeue: {$ref: "#/components/messages/Requeue"}}
  backfill:
    address: mm.queue.{queue}.backfill
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Backfill: {$ref: "#/components/messages/Backfill"}}
  batch:
    address: mm.queue.{queue}.batch
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Batch: {$ref: "#/components/messages/Batch"}}
  inspect:
    address: mm.queue.{queue}.inspect
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {Inspect: {$ref: "#/components/messages/Inspect"}}
  set_state:
    address: mm.queue.{queue}.set_state
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {SetState: {$ref: "#/components/messages/SetState"}}
  inbox:
    address: null
    description: The reply subject of a request.
    messages:
      TicketState: {$ref: "#/components/messages/TicketState"}
      Match: {$ref: "#/components/messages/Match"}
      Removal: {$ref: "#/components/messages/Removal"}
      Estimate: {$ref: "#/components/messages/Estimate"}
      Counts: {$ref: "#/components/messages/Counts"}
      Game: {$ref: "#/components/messages/Game"}
      BatchReply: {$ref: "#/components/messages/BatchReply"}
      Listing: {$ref: "#/components/messages/Listing"}
      Refusal: {$ref: "#/components/messages/Refusal"}
  notify:
    address: mm.notify.{player}
    parameters: {player: {$ref: "#/components/parameters/player"}}
    messages: {TicketState: {$ref: "#/components/messages/TicketState"}}
  match.proposed:
    address: mm.match.proposed.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {MatchEvent: {$ref: "#/components/messages/MatchEvent"}}
  match.formed:
    address: mm.match.formed.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {MatchEvent: {$ref: "#/components/messages/MatchEvent"}}
  match.filled:
    address: mm.match.filled.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {MatchEvent: {$ref: "#/components/messages/MatchEvent"}}
  match.updated:
    address: mm.match.updated.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {MatchEvent: {$ref: "#/components/messages/MatchEvent"}}
  match.assigned:
    address: mm.match.assigned.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {MatchEvent: {$ref: "#/components/messages/MatchEvent"}}
  match.dissolved:
    address: mm.match.dissolved.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {MatchEvent: {$ref: "#/components/messages/MatchEvent"}}
  ticket.queued:
    address: mm.ticket.queued.{queue}
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {TicketEvent: {$ref: "#/components/messages/TicketEvent"}}
  ticket.rejected:
    address: mm.ticket.rejected.{queue}
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {TicketEvent: {$ref: "#/components/messages/TicketEvent"}}
  ticket.answered:
    address: mm.ticket.answered.{queue}
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {TicketEvent: {$ref: "#/components/messages/TicketEvent"}}
  ticket.left:
    address: mm.ticket.left.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {TicketEvent: {$ref: "#/components/messages/TicketEvent"}}
  ticket.expired:
    address: mm.ticket.expired.{queue}
    description: Also kept in the stream MM_EVENTS.
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {TicketEvent: {$ref: "#/components/messages/TicketEvent"}}
  eta.updated:
    address: mm.eta.updated.{queue}
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {ETAEvent: {$ref: "#/components/messages/ETAEvent"}}
  backfill.updated:
    address: mm.backfill.updated.{queue}
    parameters: {queue: {$ref: "#/components/parameters/queue"}}
    messages: {BackfillEvent: {$ref: "#/components/messages/BackfillEvent"}}

operations:
  join:
    action: receive
    summary: Put a ticket in the queue.
    channel: {$ref: "#/channels/join"}
    reply: {$ref: "#/components/replies/TicketState"}
  join.player:
    action: receive
    summary: Put a ticket in the queue, as one player.
    channel: {$ref: "#/channels/join.player"}
    reply: {$ref: "#/components/replies/TicketState"}
  leave:
    action: receive
    summary: End a ticket.
    channel: {$ref: "#/channels/leave"}
    reply: {$ref: "#/components/replies/TicketState"}
  leave.player:
    action: receive
    summary: End a ticket, as one player.
    channel: {$ref: "#/channels/leave.player"}
    reply: {$ref: "#/components/replies/TicketState"}
  status:
    action: receive
    summary: Look up a ticket, a player or a match across the shard.
    channel: {$ref: "#/channels/status"}
    reply: {$ref: "#/components/replies/TicketStateOrMatch"}
  status.player:
    action: receive
    summary: Look up a ticket, a player or a match across the shard, as one player.
    channel: {$ref: "#/channels/status.player"}
    reply: {$ref: "#/components/replies/TicketStateOrMatch"}
  remove:
    action: receive
    summary: Take a waiting ticket out, or release matched players.
    channel: {$ref: "#/channels/remove"}
    reply: {$ref: "#/components/replies/Removal"}
  remove.player:
    action: receive
    summary: Take a waiting ticket out, or release matched players, as one player.
    channel: {$ref: "#/channels/remove.player"}
    reply: {$ref: "#/components/replies/Removal"}
  eta:
    action: receive
    summary: Ask for the expected wait, without joining.
    channel: {$ref: "#/channels/eta"}
    reply: {$ref: "#/components/replies/Estimate"}
  eta.player:
    action: receive
    summary: Ask for the expected wait, without joining, as one player.
    channel: {$ref: "#/channels/eta.player"}
    reply: {$ref: "#/components/replies/Estimate"}
  stats:
    action: receive
    summary: Count the tickets of the queue.
    channel: {$ref: "#/channels/stats"}
    reply: {$ref: "#/components/replies/Counts"}
  stats.player:
    action: receive
    summary: Count the tickets of the queue, as one player.
    channel: {$ref: "#/channels/stats.player"}
    reply: {$ref: "#/components/replies/Counts"}
  swap:
    action: receive
    summary: Exchange the roles of two teammates.
    channel: {$ref: "#/channels/swap"}
    reply: {$ref: "#/components/replies/Match"}
  accept:
    action: receive
    summary: Say yes to a proposed match.
    channel: {$ref: "#/channels/accept"}
    reply: {$ref: "#/components/replies/TicketState"}
  accept.player:
    action: receive
    summary: Say yes to a proposed match, as one player.
    channel: {$ref: "#/channels/accept.player"}
    reply: {$ref: "#/components/replies/TicketState"}
  decline:
    action: receive
    summary: Say no to a proposed match.
    channel: {$ref: "#/channels/decline"}
    reply: {$ref: "#/components/replies/TicketState"}
  decline.player:
    action: receive
    summary: Say no to a proposed match, as one player.
    channel: {$ref: "#/channels/decline.player"}
    reply: {$ref: "#/components/replies/TicketState"}
  assign:
    action: receive
    summary: Give a match its game server.
    channel: {$ref: "#/channels/assign"}
    reply: {$ref: "#/components/replies/Match"}
  requeue:
    action: receive
    summary: Dissolve a match, so that its tickets wait again.
    channel: {$ref: "#/channels/requeue"}
    reply: {$ref: "#/components/replies/Match"}
  backfill:
    action: receive
    summary: Have the open seats of a running game filled.
    channel: {$ref: "#/channels/backfill"}
    reply: {$ref: "#/components/replies/Game"}
  batch:
    action: receive
    summary: Send several joins and leaves at once.
    channel: {$ref: "#/channels/batch"}
    reply: {$ref: "#/components/replies/BatchReply"}
  inspect:
    action: receive
    summary: List who waits and who was matched last.
    channel: {$ref: "#/channels/inspect"}
    reply: {$ref: "#/components/replies/Listing"}
  set_state:
    action: receive
    summary: Open, pause or drain a queue.
    channel: {$ref: "#/channels/set_state"}
    reply: {$ref: "#/components/replies/Counts"}
  notify:
    action: send
    summary: A ticket with notify, or its ETA, changed.
    channel: {$ref: "#/channels/notify"}
  match.proposed:
    action: send
    summary: A ready check began, or a player accepted.
    channel: {$ref: "#/channels/match.proposed"}
  match.formed:
    action: send
    summary: A match formed.
    channel: {$ref: "#/channels/match.formed"}
  match.filled:
    action: send
    summary: Newcomers were found for a running game.
    channel: {$ref: "#/channels/match.filled"}
  match.updated:
    action: send
    summary: Two teammates swapped roles.
    channel: {$ref: "#/channels/match.updated"}
  match.assigned:
    action: send
    summary: A match got its game server.
    channel: {$ref: "#/channels/match.assigned"}
  match.dissolved:
    action: send
    summary: A ready check failed, or a match was requeued.
    channel: {$ref: "#/channels/match.dissolved"}
  ticket.queued:
    action: send
    summary: A join with no reply subject was taken.
    channel: {$ref: "#/channels/ticket.queued"}
  ticket.rejected:
    action: send
    summary: A request with no reply subject was refused.
    channel: {$ref: "#/channels/ticket.rejected"}
  ticket.answered:
    action: send
    summary: Any other outcome of a request with no reply subject.
    channel: {$ref: "#/channels/ticket.answered"}
  ticket.left:
    action: send
    summary: A ticket was ended by a request.
    channel: {$ref: "#/channels/ticket.left"}
  ticket.expired:
    action: send
    summary: A ticket was ended by a deadline or a change of rules.
    channel: {$ref: "#/channels/ticket.expired"}
  eta.updated:
    action: send
    summary: The expected waits changed.
    channel: {$ref: "#/channels/eta.updated"}
  backfill.updated:
    action: send
    summary: A backfill request changed.
    channel: {$ref: "#/channels/backfill.updated"}

components:
  parameters:
    queue: {description: The name of a queue.}
    player: {description: "A player id, with %XX in upper case for each byte outside A-Za-z0-9_-."}

  replies:
    TicketState:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/TicketState"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    TicketStateOrMatch:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/TicketState"}, {$ref: "#/channels/inbox/messages/Match"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    Removal:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/Removal"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    Estimate:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/Estimate"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    Counts:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/Counts"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    Match:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/Match"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    Game:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/Game"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    BatchReply:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/BatchReply"}, {$ref: "#/channels/inbox/messages/Refusal"}]
    Listing:
      channel: {$ref: "#/channels/inbox"}
      messages: [{$ref: "#/channels/inbox/messages/Listing"}, {$ref: "#/channels/inbox/messages/Refusal"}]

  messages:
    Join: {payload: {$ref: "#/components/schemas/Join"}}
    Target: {payload: {$ref: "#/components/schemas/Target"}}
    ETA: {payload: {$ref: "#/components/schemas/ETA"}}
    Stats: {payload: {$ref: "#/components/schemas/Stats"}}
    Swap: {payload: {$ref: "#/components/schemas/Swap"}}
    Assign: {payload: {$ref: "#/components/schemas/Assign"}}
    Requeue: {payload: {$ref: "#/components/schemas/Requeue"}}
    Backfill: {payload: {$ref: "#/components/schemas/Backfill"}}
    Batch: {payload: {$ref: "#/components/schemas/Batch"}}
    Inspect: {payload: {$ref: "#/components/schemas/Inspect"}}
    SetState: {payload: {$ref: "#/components/schemas/SetState"}}
    TicketState: {payload: {$ref: "#/components/schemas/TicketState"}}
    Match: {payload: {$ref: "#/components/schemas/Match"}}
    Removal: {payload: {$ref: "#/components/schemas/Removal"}}
    Estimate: {payload: {$ref: "#/components/schemas/Estimate"}}
    Counts: {payload: {$ref: "#/components/schemas/Counts"}}
    Game: {payload: {$ref: "#/components/schemas/Game"}}
    BatchReply: {payload: {$ref: "#/components/schemas/BatchReply"}}
    Listing: {payload: {$ref: "#/components/schemas/Listing"}}
    Refusal:
      payload: {$ref: "#/components/schemas/Refusal"}
      headers:
        type: object
        properties:
          Nats-Service-Error: {type: string, description: The message.}
          Nats-Service-Error-Code: {type: string, enum: ["400", "404", "409", "413", "503"]}
    MatchEvent: {payload: {$ref: "#/components/schemas/MatchEvent"}, headers: {$ref: "#/components/schemas/EventHeaders"}}
    TicketEvent: {payload: {$ref: "#/components/schemas/TicketEvent"}, headers: {$ref: "#/components/schemas/EventHeaders"}}
    ETAEvent: {payload: {$ref: "#/components/schemas/ETAEvent"}, headers: {$ref: "#/components/schemas/EventHeaders"}}
    BackfillEvent: {payload: {$ref: "#/components/schemas/BackfillEvent"}, headers: {$ref: "#/components/schemas/EventHeaders"}}

  schemas:
    Name: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
    PlayerID: {type: string, minLength: 1, maxLength: 128}
    Label: {type: string, minLength: 1, maxLength: 64}
    Text: {type: string, maxLength: 1024}
    Value: {oneOf: [{$ref: "#/components/schemas/Label"}, {type: number}]}
    Attributes:
      description: The values of each name. A request may give one value without the list.
      type: object
      maxProperties: 32
      additionalProperties:
        oneOf: [{$ref: "#/components/schemas/Value"}, {type: array, items: {$ref: "#/components/schemas/Value"}, maxItems: 256}]
    WaitedOn:
      description: The milliseconds of a wait that were spent on each cause.
      type: object
      additionalProperties: {type: integer}
    EventHeaders:
      type: object
      properties:
        Content-Type: {type: string, enum: [application/msgpack, application/json]}
        Nats-Msg-Id: {type: string, description: On stored events. A repeated event has the same id.}
        Muster-Journal: {type: string, description: On stored events. The service's own note of the journal that holds the event.}

    # Requests refuse unknown fields.
    Join:
      description: A ticket.
      type: object
      additionalProperties: false
      required: [players]
      properties:
        ticket: {$ref: "#/components/schemas/Name"}
        players: {type: array, items: {$ref: "#/components/schemas/Player"}, maxItems: 200}
        attributes: {$ref: "#/components/schemas/Attributes"}
        avoid: {type: array, items: {$ref: "#/components/schemas/PlayerID"}, maxItems: 1000}
        notify: {type: boolean}
        replaces: {$ref: "#/components/schemas/Name"}
        again: {type: boolean}
        require: {type: array, items: {$ref: "#/components/schemas/Requirement"}, maxItems: 32}
        fill: {type: boolean, default: true}
        head_start_ms: {type: integer, minimum: 0, maximum: 86400000}
        also: {type: array, items: {$ref: "#/components/schemas/Name"}, maxItems: 32}
        token: {type: string, maxLength: 16384}
    Player:
      description: One member of a ticket. A join needs the id, and what the rules of the queue use.
      type: object
      additionalProperties: false
      properties:
        id: {$ref: "#/components/schemas/PlayerID"}
        rating: {type: number}
        tier: {type: integer}
        roles: {type: array, items: {$ref: "#/components/schemas/Label"}, maxItems: 200}
        latency_ms: {type: object, maxProperties: 64, additionalProperties: {type: [number, "null"], minimum: 0}}
        attributes: {$ref: "#/components/schemas/Attributes"}
        data: {$ref: "#/components/schemas/Text"}
    Requirement:
      description: A condition on every player of the other tickets. It needs one of in, not_in, min and max.
      type: object
      additionalProperties: false
      required: [attribute]
      properties:
        attribute: {$ref: "#/components/schemas/Label"}
        in: {type: array, items: {type: [string, number]}, minItems: 1, maxItems: 1024}
        not_in: {type: array, items: {type: [string, number]}, maxItems: 1024}
        min: {type: number}
        max: {type: number}
        of: {type: string, enum: [everyone, teammates, opponents], default: everyone}
        until_ms: {type: integer, minimum: 0, maximum: 86400000}
    Target:
      description: One of the three. leave takes no match; accept and decline take the player and one of the others.
      type: object
      additionalProperties: false
      properties:
        ticket: {$ref: "#/components/schemas/Name"}
        player: {$ref: "#/components/schemas/PlayerID"}
        match: {$ref: "#/components/schemas/Name"}
    ETA:
      description: A rating, or a ticket.
      type: object
      additionalProperties: false
      properties:
        rating: {type: number}
        ticket: {$ref: "#/components/schemas/Name"}
        players: {type: array, items: {$ref: "#/components/schemas/Player"}, maxItems: 200}
        attributes: {$ref: "#/components/schemas/Attributes"}
        avoid: {type: array, items: {$ref: "#/components/schemas/PlayerID"}, maxItems: 1000}
        notify: {type: boolean}
        replaces: {$ref: "#/components/schemas/Name"}
        again: {type: boolean}
        require: {type: array, items: {$ref: "#/components/schemas/Requirement"}, maxItems: 32}
        fill: {type: boolean, default: true}
        head_start_ms: {type: integer, minimum: 0, maximum: 86400000}
        also: {type: array, items: {$ref: "#/components/schemas/Name"}, maxItems: 32}
        token: {type: string, maxLength: 16384}
    Stats:
      description: Empty.
      type: object
      additionalProperties: false
    Swap:
      description: Two teammates, and their match or one of its tickets.
      type: object
      additionalProperties: false
      required: [players]
      properties:
        match: {$ref: "#/components/schemas/Name"}
        ticket: {$ref: "#/components/schemas/Name"}
        players: {type: array, items: {$ref: "#/components/schemas/PlayerID"}, minItems: 2, maxItems: 2}
        id: {$ref: "#/components/schemas/Name"}
    Assign:
      description: An address, and the match or one of its tickets.
      type: object
      additionalProperties: false
      required: [connection]
      properties:
        match: {$ref: "#/components/schemas/Name"}
        ticket: {$ref: "#/components/schemas/Name"}
        connection: {$ref: "#/components/schemas/Text"}
    Requeue:
      description: A match or one of its tickets.
      type: object
      additionalProperties: false
      properties:
        match: {$ref: "#/components/schemas/Name"}
        ticket: {$ref: "#/components/schemas/Name"}
        without: {type: array, items: {$ref: "#/components/schemas/PlayerID"}, maxItems: 200}
        delay_ms: {type: integer, minimum: 0, maximum: 86400000}
        reason: {$ref: "#/components/schemas/Text"}
        force: {type: boolean}
    Backfill:
      description: The whole roster of a running game.
      type: object
      additionalProperties: false
      required: [game]
      properties:
        game: {$ref: "#/components/schemas/Name"}
        revision: {type: integer, minimum: 0}
        teams: {type: array, items: {$ref: "#/components/schemas/RosterTeam"}}
        region: {$ref: "#/components/schemas/Label"}
        attributes: {$ref: "#/components/schemas/Attributes"}
        avoid: {type: array, items: {$ref: "#/components/schemas/PlayerID"}, maxItems: 1000}
        connection: {$ref: "#/components/schemas/Text"}
        expires_in_ms: {type: integer, minimum: 0, maximum: 86400000}
        reserve_ms: {type: integer, minimum: 0, maximum: 86400000}
        cancel: {type: boolean}
    RosterTeam:
      description: The players now on one team.
      type: object
      additionalProperties: false
      properties:
        players: {type: array, items: {$ref: "#/components/schemas/RosterPlayer"}}
    RosterPlayer:
      description: Members of one party give the same ticket.
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: {$ref: "#/components/schemas/PlayerID"}
        rating: {type: number}
        tier: {type: integer}
        role: {$ref: "#/components/schemas/Label"}
        ticket: {$ref: "#/components/schemas/Name"}
        attributes: {$ref: "#/components/schemas/Attributes"}
        require: {type: array, items: {$ref: "#/components/schemas/Requirement"}, maxItems: 32}
        fill: {type: boolean, default: true}
    Batch:
      description: Joins and leaves, which take effect in order.
      type: object
      additionalProperties: false
      properties:
        requests: {type: array, items: {$ref: "#/components/schemas/BatchItem"}, maxItems: 1000}
    BatchItem:
      description: One of the two.
      type: object
      additionalProperties: false
      properties:
        join: {$ref: "#/components/schemas/Join"}
        leave: {$ref: "#/components/schemas/Target"}
    Inspect:
      description: How many players to list, and at most one thing to look up.
      type: object
      additionalProperties: false
      properties:
        waiting: {type: integer, minimum: 0, maximum: 5000}
        matched: {type: integer, minimum: 0, maximum: 5000}
        held: {type: boolean}
        ticket: {$ref: "#/components/schemas/Name"}
        player: {$ref: "#/components/schemas/PlayerID"}
        match: {$ref: "#/components/schemas/Name"}
    SetState:
      description: It holds until it is set again, or the config's state changes.
      type: object
      additionalProperties: false
      required: [state]
      properties:
        state: {type: string, enum: [open, paused, draining]}
        reason: {type: string, maxLength: 1024}

    # Replies and events may gain fields.
    TicketState:
      description: A ticket as it stands.
      type: object
      required: [ticket, queue, state, waited_ms]
      properties:
        ticket: {$ref: "#/components/schemas/Name"}
        queue: {$ref: "#/components/schemas/Name"}
        queues: {type: array, items: {$ref: "#/components/schemas/Name"}}
        state: {type: string, enum: [queued, proposed, matched, left, expired]}
        waited_ms: {type: integer}
        eta_ms: {type: integer}
        eta_high_ms: {type: integer}
        ttl_ms: {type: integer}
        waiting_on: {$ref: "#/components/schemas/Obstacle"}
        reason: {type: string}
        match: {$ref: "#/components/schemas/Match"}
        waited_on: {$ref: "#/components/schemas/WaitedOn"}
        ranges: {type: array, items: {$ref: "#/components/schemas/Range"}}
        joined_as: {$ref: "#/components/schemas/Join"}
    Range:
      description: A waiting ticket's rating in one queue, and its present rating gap, unless that has no limit.
      type: object
      required: [queue, rating]
      properties:
        queue: {$ref: "#/components/schemas/Name"}
        rating: {type: number}
        gap: {type: number}
    Obstacle:
      description: Why a ticket is not matched yet.
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        name: {type: string}
    Match:
      description: Tickets seated in teams. A dissolved match has a reason instead of teams.
      type: object
      required: [match, queue, state]
      properties:
        match: {$ref: "#/components/schemas/Name"}
        queue: {$ref: "#/components/schemas/Name"}
        state: {type: string, enum: [proposed, formed, dissolved]}
        teams: {type: array, items: {$ref: "#/components/schemas/Team"}}
        region: {$ref: "#/components/schemas/Label"}
        attributes: {$ref: "#/components/schemas/Attributes"}
        forced: {type: boolean}
        connection: {$ref: "#/components/schemas/Text"}
        game: {$ref: "#/components/schemas/Name"}
        deadline_ms: {type: integer}
        accepted: {type: array, items: {$ref: "#/components/schemas/PlayerID"}}
        reason: {$ref: "#/components/schemas/Text"}
        declined: {type: array, items: {$ref: "#/components/schemas/PlayerID"}}
        silent: {type: array, items: {$ref: "#/components/schemas/PlayerID"}}
        requeued: {type: array, items: {$ref: "#/components/schemas/PlayerID"}}
        dropped: {type: array, items: {$ref: "#/components/schemas/PlayerID"}}
    Team:
      description: A view for one player has no rating or win_chance.
      type: object
      required: [players]
      properties:
        rating: {type: number}
        win_chance: {type: number}
        players: {type: array, items: {$ref: "#/components/schemas/Seat"}}
        name: {$ref: "#/components/schemas/Label"}
        open_seats: {type: integer}
        attributes: {$ref: "#/components/schemas/Attributes"}
    Seat:
      description: One player in a match.
      type: object
      required: [id, ticket, waited_ms]
      properties:
        id: {$ref: "#/components/schemas/PlayerID"}
        ticket: {$ref: "#/components/schemas/Name"}
        rating: {type: number}
        tier: {type: integer}
        role: {$ref: "#/components/schemas/Label"}
        waited_ms: {type: integer}
        data: {$ref: "#/components/schemas/Text"}
        waited_on: {$ref: "#/components/schemas/WaitedOn"}
        released: {type: boolean}
    Removal:
      description: How many players were taken out or released.
      type: object
      required: [removed]
      properties:
        removed: {type: integer}
    Estimate:
      description: An expected wait.
      type: object
      required: [eta_ms, eta_high_ms]
      properties:
        eta_ms: {type: integer}
        eta_high_ms: {type: integer}
    Counts:
      description: A queue since its journal began.
      type: object
      required: [queue, state, waiting, proposed, joined, requeued, matched, matched_elsewhere, left, expired,
        matches, backfills, live_players, held_players, held_matches, mean_wait_ms, mean_deviation, mean_team_gap]
      properties:
        queue: {$ref: "#/components/schemas/Name"}
        state: {type: string, enum: [open, paused, draining]}
        state_reason: {type: string}
        waiting: {type: integer}
        proposed: {type: integer}
        joined: {type: integer}
        requeued: {type: integer}
        matched: {type: integer}
        matched_elsewhere: {type: integer}
        left: {type: integer}
        expired: {type: integer}
        matches: {type: integer}
        backfills: {type: integer}
        live_players: {type: integer}
        held_players: {type: integer}
        held_matches: {type: integer}
        mean_wait_ms: {type: number}
        mean_deviation: {type: number}
        mean_team_gap: {type: number}
        recent_wait_ms: {type: integer}
        target_wait_ms: {type: integer}
        misses_target: {type: boolean}
    Game:
      description: A backfill request as it stands.
      type: object
      required: [game, queue, state, revision, open_seats, reserved]
      properties:
        game: {$ref: "#/components/schemas/Name"}
        queue: {$ref: "#/components/schemas/Name"}
        state: {type: string, enum: [open, cancelled, expired]}
        revision: {type: integer}
        open_seats: {type: integer}
        reserved: {type: array, items: {$ref: "#/components/schemas/PlayerID"}}
        deadline_ms: {type: integer}
    BatchReply:
      description: One entry for each request, in order.
      type: object
      required: [replies]
      properties:
        replies: {type: array, items: {$ref: "#/components/schemas/BatchResult"}}
    BatchResult:
      description: One of the two.
      type: object
      properties:
        result: {$ref: "#/components/schemas/TicketState"}
        error: {$ref: "#/components/schemas/Error"}
    Listing:
      description: A bounded look into a queue.
      type: object
      required: [at_ms, stats, bands, waiting, matches]
      properties:
        at_ms: {type: integer}
        stats: {$ref: "#/components/schemas/Counts"}
        bands: {type: array, items: {$ref: "#/components/schemas/Band"}}
        waiting: {type: array, items: {$ref: "#/components/schemas/Seat"}}
        matches: {type: array, items: {$ref: "#/components/schemas/MatchEvent"}}
        blockers: {type: array, items: {$ref: "#/components/schemas/Blocker"}}
        ticket: {$ref: "#/components/schemas/TicketState"}
        match: {$ref: "#/components/schemas/Match"}
    Blocker:
      description: How many players wait on one thing.
      type: object
      required: [code, players]
      properties:
        code: {type: string}
        name: {type: string}
        players: {type: integer}
    Band:
      description: A range of ratings and its expected wait.
      type: object
      required: [from, to, eta_ms, waiting]
      properties:
        from: {type: number}
        to: {type: number}
        eta_ms: {type: integer}
        waiting: {type: integer}
    Refusal:
      description: An error reply.
      type: object
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Error"}
    Error:
      description: A refusal, with what stood in the way.
      type: object
      required: [code, message]
      properties:
        code: {type: string, enum: [invalid, unauthorized, forbidden, not_found, already_queued, already_matched, conflict, closed, too_large, busy]}
        message: {type: string}
        ticket: {type: string}
        queue: {type: string}
        match: {type: string}
        connection: {type: string}
        outage: {type: boolean}
    TicketEvent:
      description: Any ticket.* event.
      type: object
      required: [event, at_ms, queue]
      properties:
        event: {type: string, enum: [ticket.queued, ticket.rejected, ticket.answered, ticket.left, ticket.expired]}
        at_ms: {type: integer}
        queue: {$ref: "#/components/schemas/Name"}
        ticket: {$ref: "#/components/schemas/Name"}
        players: {type: array, items: {$ref: "#/components/schemas/PlayerID"}}
        reason: {type: string}
        queues: {type: array, items: {$ref: "#/components/schemas/Name"}}
        eta_ms: {type: integer}
        eta_high_ms: {type: integer}
        waited_ms: {type: integer}
        waited_on: {$ref: "#/components/schemas/WaitedOn"}
        ratings: {type: array, items: {type: [number, "null"]}}
        error: {$ref: "#/components/schemas/Error"}
        op: {type: string, enum: [join, leave, status, remove, eta, stats, swap, accept, decline, assign, requeue, backfill, batch, inspect, set_state]}
        status: {$ref: "#/components/schemas/TicketState"}
        match: {$ref: "#/components/schemas/Match"}
        removed: {type: integer}
        stats: {$ref: "#/components/schemas/Counts"}
        game: {$ref: "#/components/schemas/Game"}
    ETAEvent:
      description: The expected wait of each rating band.
      type: object
      required: [event, at_ms, queue, bands]
      properties:
        event: {type: string, enum: [eta.updated]}
        at_ms: {type: integer}
        queue: {$ref: "#/components/schemas/Name"}
        bands: {type: array, items: {$ref: "#/components/schemas/Band"}}
    MatchEvent:
      description: Any match.* event.
      type: object
      allOf: [{$ref: "#/components/schemas/Match"}]
      required: [event, at_ms]
      properties:
        event: {type: string, enum: [match.proposed, match.formed, match.filled, match.updated, match.assigned, match.dissolved]}
        at_ms: {type: integer}
    BackfillEvent:
      description: A backfill request, and why it changed.
      type: object
      allOf: [{$ref: "#/components/schemas/Game"}]
      required: [event, at_ms, reason]
      properties:
        event: {type: string, enum: [backfill.updated]}
        at_ms: {type: integer}
        reason: {type: string, enum: [roster, cancelled, expired, seat_timeout, config_changed]}
