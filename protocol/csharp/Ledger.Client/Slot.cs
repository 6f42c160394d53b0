using static Ledger.Client.Interop;

namespace Ledger.Client;

/// <summary>
/// One of the player's abilities as a button shows it, under the player's talents. Times are seconds of game time. A
/// figure is null if the ability lacks it, or the rules work it out for each use.
/// </summary>
public sealed class Slot
{
    private LedgerSlot native;

    internal Slot(Ability ability) => Ability = ability;

    public Ability Ability { get; }

    /// <summary>Why it would be refused now with any aim, or null.</summary>
    public Refusal? Obstacle => native.refusal == 0 ? null : (Refusal)native.refusal;

    public int Rank => (int)native.rank;

    /// <summary>In hand. An ability with no cooldown has 1.</summary>
    public int Charges => (int)native.charges;

    public int MaxCharges => (int)native.max_charges;

    /// <summary>The time until it has a charge and its shared cooldowns are over.</summary>
    public double ReadyIn => native.ready_in;

    public double? Cooldown => Known(native.cooldown);

    public double? Windup => Known(native.windup);

    public double? Channel => Known(native.channel);

    public double? Range => Known(native.range);

    public ListView<Cost> Costs { get; } = new();

    internal unsafe void Update(in LedgerSlot slot, Catalog catalog)
    {
        native = slot;
        Costs.Items.Clear();
        foreach (var cost in Span(slot.costs, slot.cost_count)) Costs.Items.Add(new(catalog.Pools.At(cost.id), Known(cost.value)));
    }
}

public readonly record struct Cost(Named Pool, double? Amount);
