package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/playertoken"
)

type tokenCmd struct {
	Player       string        `arg:"" help:"The player's id."`
	PlayerSecret string        `required:"" aliases:"secret" env:"MUSTER_PLAYER_SECRET" placeholder:"TEXT" help:"The service's --player-secret."`
	Rating       *float64      `help:"The player's rating."`
	Tier         *int64        `help:"The player's tier."`
	Queue        []string      `aliases:"queues" placeholder:"NAME" help:"A queue that the token is for; by default all."`
	Ticket       string        `placeholder:"JSON" help:"More of the join that the token vouches for, such as a party."`
	TTL          time.Duration `name:"ttl" default:"1h" help:"How long the token lasts."`
}

func (c *tokenCmd) Run() error {
	claims := playertoken.Claims{Player: c.Player, Expires: time.Now().Add(c.TTL), Queues: c.Queue}
	ticket := &claims.Ticket
	if err := codec.DecodeBody([]byte(c.Ticket), ticket); err != nil {
		return fmt.Errorf("--ticket: %s", err.Message)
	}
	if len(ticket.Players) == 0 {
		ticket.Players = []codec.Player{{ID: c.Player}}
	}
	for i := range ticket.Players {
		if p := &ticket.Players[i]; p.ID == c.Player {
			p.Rating, p.Tier = cmp.Or(c.Rating, p.Rating), cmp.Or((*codec.Whole)(c.Tier), p.Tier)
		}
	}
	if err := ticket.Validate(); err != nil {
		return err
	}
	token, err := playertoken.Sign(claims, c.PlayerSecret)
	if err != nil {
		return err
	}
	_, err = fmt.Println(token)
	return err
}
