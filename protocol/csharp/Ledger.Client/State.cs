namespace Ledger.Client;

// The parts of a room at one instant. Times are seconds of game time.

/// <summary>A resource that an entity has.</summary>
/// <param name="Regen">What it gains each second.</param>
public readonly record struct Pool(Named Kind, double Value, double Max, double Regen)
{
    /// <summary>How full it is, from 0 to 1.</summary>
    public double Fraction => Max > 0 ? Value / Max : 0;
}

/// <summary>One instance of an effect.</summary>
/// <param name="Remaining">It is null if the effect is untimed.</param>
/// <param name="Length">From when it was last applied.</param>
public readonly record struct Effect(Named Kind, int Stacks, Entity? Source, double? Remaining, double? Length);

/// <summary>An ability that is being cast.</summary>
/// <param name="Length">Of the wind-up or the channel, whichever is running. It is null in an open channel.</param>
public readonly record struct Cast(Ability Ability, Aim Aim, bool IsChannelling, double Elapsed, double? Length)
{
    /// <summary>How full its bar is, from 0 to 1.</summary>
    public double Progress => Length > 0 ? Elapsed / Length.Value : 1;
}

/// <summary>An entry of a timeline.</summary>
/// <param name="Start">From now.</param>
public readonly record struct Plan(Ability Ability, Aim Aim, double Start, double Length);

/// <summary>How many of one card a pile holds.</summary>
public readonly record struct Cards(Named Pile, Ability Ability, int Count);

/// <summary>A question that awaits the player.</summary>
public readonly record struct Prompt(Named Question, long Low, long High, double Remaining);

public readonly record struct Missile(Ability Ability, Entity Caster, Aim Aim, Point Position);

/// <summary>A line that is a wall while it is closed.</summary>
public readonly record struct Door(string Name, Segment Line, bool IsOpen);

/// <summary>A place for one player, with its totals in this fight.</summary>
/// <param name="Player">It is null if the seat is empty, or a brain has it.</param>
public readonly record struct Seat(
    int Number, string? Player, bool IsConnected, Named? Role, int Side, Entity? Entity,
    double Damage, double Healing, double Taken, int Deaths);

/// <summary>One attempt at an encounter.</summary>
/// <param name="Winner">The side that has won a match.</param>
/// <param name="Looting">The time that the winners have left to act in.</param>
public readonly record struct Fight(long Attempt, Standing Standing, Named? Winner, double Seconds, double Looting);

/// <summary>Totals since the client was made.</summary>
public readonly record struct ClientStats(
    long BytesSent, long BytesReceived, long HashChecks, long Desyncs, long Reconnects, TimeSpan RoundTrip);
