namespace Ledger.Client;

// Each command returns the number that its events will bear. It returns null, and sends nothing, while the client is
// not live or has 64 commands unanswered, since a key press must not throw because of the network.
public sealed unsafe partial class LedgerClient
{
    private const double SteerRetrySeconds = 0.25;

    /// <summary>The commands of <see cref="Steer"/> that have no answer yet.</summary>
    private readonly Queue<ulong> steeringCommands = new(64);

    /// <summary>The last direction that was sent, and the room's time then.</summary>
    private (double X, double Y, double Time) steering;

    /// <summary>Whether the server may not have that direction: it refused it, or has since dropped it.</summary>
    private bool isSteeringLost;

    /// <summary>Uses an ability. Each choice is a whole number, or a card's <see cref="Named.Id"/>.</summary>
    /// <returns>The number that its events will bear, or null if it could not be sent for the moment.</returns>
    /// <exception cref="KeyNotFoundException">The catalog has no such ability.</exception>
    public long? Act(string ability, Aim aim = default, long[]? choices = null)
    {
        if (Room == null) return null;
        var (at, number) = (aim.ToNative(), 0UL);
        fixed (long* chosen = choices)
            return Sent(Native.ledger_act(handle, IdOf(ability), &at, chosen, (uint)(choices?.Length ?? 0), &number), number);
    }

    /// <summary>Puts an ability on the timeline, at one of <see cref="Room.Spots"/> or else last.</summary>
    public long? Plan(string ability, Aim aim = default, double? spot = null, long[]? choices = null)
    {
        if (Room == null) return null;
        var (at, count, number) = (aim.ToNative(), (uint)(choices?.Length ?? 0), 0UL);
        fixed (long* chosen = choices)
            return Sent(Native.ledger_plan(handle, IdOf(ability), &at, chosen, count, spot ?? -1, &number), number);
    }

    public long? Unplan(Plan plan)
    {
        ulong number;
        return Sent(Native.ledger_unplan(handle, plan.Start, &number), number);
    }

    public long? Answer(Prompt prompt, long value)
    {
        ulong number;
        return Sent(Native.ledger_answer(handle, prompt.Question.Id, value, &number), number);
    }

    /// <summary>Stops the running cast, and drops a queued act.</summary>
    public long? Cancel()
    {
        ulong number;
        return Sent(Native.ledger_cancel(handle, &number), number);
    }

    /// <summary>Finishes a releasable channel early.</summary>
    public long? Release()
    {
        ulong number;
        return Sent(Native.ledger_release(handle, &number), number);
    }

    /// <summary>Walks to a place, round whatever is in the way.</summary>
    public long? WalkTo(Point place)
    {
        ulong number;
        (steering, isSteeringLost) = (default, false);
        return Sent(Native.ledger_walk_to(handle, place.X, place.Y, &number), number);
    }

    public long? Halt()
    {
        ulong number;
        (steering, isSteeringLost) = (default, false);
        return Sent(Native.ledger_halt(handle, &number), number);
    }

    /// <summary>
    /// Walks in the direction of the keys or the stick, and halts at 0, 0. Call it every frame: it sends a command only
    /// when the direction has turned by a few degrees, or the server has forgotten it.
    /// </summary>
    public void Steer(double x, double y)
    {
        const double LeastTurnCosine = 0.999;
        var length = Math.Sqrt(x * x + y * y);
        (x, y) = length == 0 ? (0, 0) : (x / length, y / length);
        var isSame = (x, y) == (steering.X, steering.Y) || x * steering.X + y * steering.Y > LeastTurnCosine;
        if (Room == null || (isSame && !(isSteeringLost && Math.Abs(Room.Time - steering.Time) >= SteerRetrySeconds))) return;
        ulong number;
        if (!Check(Native.ledger_walk_toward(handle, x, y, &number))) return;
        (steering, isSteeringLost) = ((x, y, Room.Time), false);
        steeringCommands.Enqueue(number);
    }

    /// <summary>Why the server would refuse an act now, or null. It may still refuse, for a rule that a client cannot know.</summary>
    public Refusal? Obstacle(string ability, Aim aim = default)
    {
        if (Room == null) return Refusal.NotSeated;
        var (at, refusal) = (aim.ToNative(), 0u);
        Check(Native.ledger_check(handle, IdOf(ability), &at, &refusal));
        return refusal == 0 ? null : (Refusal)refusal;
    }

    private int IdOf(string ability) => Room!.Catalog.Abilities[ability].Id;

    private long? Sent(LedgerResult result, ulong number) => Check(result) ? (long)number : null;
}
