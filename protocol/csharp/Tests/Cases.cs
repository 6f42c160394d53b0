using System.Diagnostics;
using Ledger.Client;

namespace Tests;

/// <summary>The package as a game uses it, on the catalog of the Ogre example.</summary>
internal sealed class Cases(Server server)
{
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(2);

    public void APlayerJoinsWalksAndCasts()
    {
        using var client = Join();
        var (room, me, ogre) = (client.Room!, client.Room!.Me!, client.Room.Focus[0]);
        Equal(("Zoë", "Mage", "Ogre", true, 150.0), (me.Name, me.Archetype!.Name, ogre.Name, ogre.IsEnemy, ogre.Health!.Value.Max));
        Equal(("Zoë", "Hero", 6.0), (room.Seats[0].Player, room.Seats[0].Role!.Name, me.Stat("Speed")));
        Equal(("Frost Bolt", 0.6, 20.0), (room.Slots[0].Ability.DisplayName, room.Slots[0].Windup, room.Slots[0].Costs[0].Amount));
        Equal((new Point(6, -4), 3.5), (room.Catalog.Walls[0].From, room.Catalog.Abilities["Slam"].Areas[0].Length));

        client.WalkTo(new Point(2, -6));
        Until(client, () => me.Position == new Point(2, -6));
        var (starts, hits) = (new List<CastEvent>(), new List<HitEvent>());
        client.CastStarted += cast => starts.AddRange(cast.Caster == me ? [cast] : []);
        client.Damaged += hit => hits.AddRange(hit.Source == me ? [hit] : []);
        var command = client.Act("Bolt", ogre);
        Equal(Refusal.Busy, client.Obstacle("Mend"));
        Until(client, () => hits.Count > 0);
        Equal((1, command, (Aim)ogre), (starts.Count, starts[0].PredictedCommand, starts[0].Aim));
        Equal((ogre, "Bolt", 30.0, 120.0), (hits[0].Target, hits[0].Cause!.Name, hits[0].Amount, ogre.Health!.Value.Value));
        PassesHashChecks(client);
    }

    public void ARefusalTakesAPredictionBack()
    {
        using var client = Join();
        var log = new List<string>();
        client.CastStarted += cast => log.AddRange(cast.PredictedCommand is { } number ? [$"started {number}"] : []);
        client.Refused += refusal => log.Add($"{refusal.Reason} {refusal.Command}: {refusal.Message}");
        client.TakenBack += act => log.Add($"{act.Ability} {act.Command} taken back");
        client.Act("Mend");
        Until(client, () => log.Count >= 3);
        Equal("started 1, Requires 1: You are unhurt, Mend 1 taken back", string.Join(", ", log));
        Equal(null, client.Room!.Me!.Cast);
    }

    public void APlayerFollowsItsRoomToAnotherAddress()
    {
        var (options, asked) = (server.Options(), 0);
        var token = options.Token;
        options.Locate = () => ++asked == 1 ? Task.FromException<RoomLocation?>(new IOException("The matchmaker is down."))
            : Task.FromResult<RoomLocation?>(new(server.Address, token));
        using var client = LedgerClient.Connect(options);
        Until(client, () => client.IsLive);
        var me = client.Room!.Me;
        server.Move();
        Until(client, () => client.Stats.Reconnects == 1);
        Equal((me, true), (client.Room.Me, asked >= 2));
    }

    public void APlayerComesThroughAKillOfTheServerStillSteering()
    {
        using var client = Join();
        var (me, statuses, accepted) = (client.Room!.Me!, new List<ConnectionStatus>(), new List<long>());
        client.StatusChanged += statuses.Add;
        client.Accepted += accepted.Add;
        client.Steer(-1, 0);
        var roll = client.Act("Roll")!.Value;
        Until(client, () => accepted.Contains(roll));
        server.KillAndStartAgain();
        Until(client, () => client.Stats.Reconnects == 1);
        Equal("Reconnecting Live", string.Join(" ", statuses));
        Equal((me, true), (client.Room.Me, me.Position.X < 0));
        Until(client, () =>
        {
            client.Steer(-1, 0);
            return me.Position.X == -15;
        });
        PassesHashChecks(client);
    }

    public void AHeldKeyWalksOnAfterAnEffectHadControl()
    {
        using var client = Join();
        var (refusals, hasEnded) = (0, false);
        client.Refused += _ => refusals++;
        client.EffectRemoved += removed => hasEnded |= removed.Effect.Name == "Frantic";
        client.Act("Frenzy");
        client.Steer(0, -1);
        client.Steer(1, 0);
        Until(client, () => hasEnded);
        Until(client, () =>
        {
            client.Steer(1, 0);
            return client.Room!.Me?.Position.X > 2;
        });
        Equal(0, refusals);
    }

    public void ATicketTakesAHeldSeatBack()
    {
        var options = server.Options();
        using (var first = Join(options))
        {
            (options.Seat, options.Ticket) = (first.Seat, first.Ticket);
            first.Close(keepSeat: true);
        }
        // This one leaves before it has read its welcome.
        using (var hasty = LedgerClient.Connect(options))
        {
            Until(hasty, () => hasty.Stats.BytesSent > 0);
            Thread.Sleep(100);
            hasty.Close(keepSeat: true);
        }
        using var second = Join(options);
        Equal((options.Seat, options.Ticket), (second.Seat, second.Ticket));
    }

    public void ASteadyFrameMakesNoGarbage()
    {
        using var client = Join();
        var (sum, hits) = (0.0, 0);
        client.Damaged += hit => hits += hit.Source == client.Room!.Me ? 1 : 0;
        long BytesUntilAHit()
        {
            var (before, wanted, deadline) = (GC.GetAllocatedBytesForCurrentThread(), hits + 1, DateTime.UtcNow + Patience);
            while (hits < wanted && DateTime.UtcNow < deadline)
            {
                client.Steer(0, 0);
                if (client.Obstacle("Bolt", client.Room!.Focus[0]) == null) client.Act("Bolt", client.Room.Focus[0]);
                client.Poll();
                foreach (var entity in client.Room.Entities) sum += entity.Health?.Value + entity.Stat("Speed") + entity.Name.Length ?? 0;
                foreach (var missile in client.Room.Missiles) sum += missile.Position.Y;
                Thread.Sleep(5);
            }
            Equal(true, hits >= wanted);
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        // The lists grow during the first cast.
        Equal(true, BytesUntilAHit() > 0);
        Equal((0L, true), (BytesUntilAHit(), sum > 0));
    }

    public void AHandlerThatThrowsLosesNoEvents()
    {
        using var client = Join();
        var finished = 0;
        client.CastStarted += cast => _ = cast.Ability.Name == "Roll" ? throw new FormatException("on purpose") : 0;
        client.CastFinished += cast => finished += cast.Ability.Name == "Roll" ? 1 : 0;
        client.Act("Roll");
        Throws<FormatException>("on purpose", client.Poll);
        PassesHashChecks(client);
        Equal(1, finished);
    }

    public void EachMistakeSaysWhatToDo()
    {
        var options = server.Options();
        Throws<LedgerException>("the room must be given", () => LedgerClient.Connect(new ConnectOptions()));
        var untrusting = new ConnectOptions { Server = options.Server, Room = "hall", CertificateFile = "nowhere.pem" };
        Throws<LedgerException>("cannot read nowhere.pem", () => LedgerClient.Connect(untrusting));
        using var client = Join(options);
        Throws<KeyNotFoundException>("no ability named \"roll\". Use one of: Roll", () => client.Act("roll"));
        Throws<ArgumentException>("NaN", () => client.WalkTo(new Point(double.NaN, 0)));
        client.Dispose();
        Throws<ObjectDisposedException>("Connect again", client.Poll);

        options.Token = null;
        using var stranger = LedgerClient.Connect(options);
        Equal(null, stranger.Halt());
        Equal(CloseCode.Unauthorized, Throws<ConnectionEndedException>("fresh token", () => Until(stranger, () => false)).Code);
    }

    public void ClosingEndsTheClientsThreads()
    {
        static int Threads() => Directory.GetDirectories("/proc/self/task").Count(IsOurs);
        static bool IsOurs(string task)
        {
            try
            {
                return File.ReadAllText($"{task}/comm").Trim() == "ledger-client";
            }
            catch (IOException)
            {
                return false;
            }
        }

        using var client = Join();
        Equal(true, Threads() > 0);
        client.Dispose();
        // The kernel may list a thread for a moment after it has been joined.
        Equal(true, SpinWait.SpinUntil(() => Threads() == 0, Patience));
    }

    private LedgerClient Join(ConnectOptions? options = null)
    {
        var client = LedgerClient.Connect(options ?? server.Options());
        Until(client, () => client.IsLive && client.Room.Fight?.Standing == Standing.Running);
        return client;
    }

    private static void PassesHashChecks(LedgerClient client)
    {
        var checks = client.Stats.HashChecks;
        Until(client, () => client.Stats.HashChecks > checks);
        Equal(0, client.Stats.Desyncs);
    }

    private static void Until(LedgerClient client, Func<bool> holds)
    {
        for (var waited = Stopwatch.StartNew(); !holds(); Thread.Sleep(5))
        {
            if (waited.Elapsed > Patience) throw new TimeoutException("It never happened.");
            client.Poll();
        }
    }

    private static void Equal<T>(T expected, T actual)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual)) throw new InvalidOperationException($"{actual} is not {expected}.");
    }

    private static T Throws<T>(string words, Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error) when (error.Message.Contains(words))
        {
            return error;
        }
        throw new InvalidOperationException($"It did not throw {typeof(T).Name}.");
    }
}
