// Queues one player from a terminal. Ctrl-C leaves the queue.
//
//   mcs -r:System.Net.Http -r:System.Runtime.Serialization -out:player.exe *.cs
//   MUSTER_PLAYER_TOKEN=$(muster token ana --rating 1500) mono player.exe http://127.0.0.1:8080 duel
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Muster;

static class Program
{
    static int Main(string[] args)
    {
        // A game would ask its backend for the token.
        var muster = new MusterClient(args[0], args[1], () => Task.FromResult(Environment.GetEnvironmentVariable("MUSTER_PLAYER_TOKEN")));
        muster.OnUpdate = state => Console.WriteLine(
            state.State == "queued" ? $"queued, {state.EtaMs / 1000} to {state.EtaHighMs / 1000} s to go" : state.State);
        muster.OnReadyCheck = (match, over) => Task.Run(() =>
        {
            Console.WriteLine("Ready? [Y/n]");
            return Console.ReadLine() != "n";
        });

        var cancel = new CancellationTokenSource();
        Console.CancelKeyPress += (sender, press) =>
        {
            press.Cancel = true;
            cancel.Cancel();
        };
        var join = new Join
        {
            Players = new[] { new Player { LatencyMs = new Dictionary<string, double> { ["eu"] = 24.5 } } },
            Require = new[] { new Requirement { Attribute = "rating", Min = 1000, UntilMs = 60000 } },
        };
        try
        {
            var match = muster.FindMatch(join, cancel.Token).GetAwaiter().GetResult();
            Console.WriteLine($"connect to {match.Connection}");
            return 0;
        }
        catch (Exception e) when (e is MusterException || e is OperationCanceledException)
        {
            Console.WriteLine(e.Message);
            return 1;
        }
    }
}
