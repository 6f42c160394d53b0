using Kind = Ledger.Client.LedgerEventKind;

namespace Ledger.Client;

// Events are raised within Poll, in order, once the room holds the state after all of them.
public sealed unsafe partial class LedgerClient
{
    private readonly Queue<Entity> appeared = new(), disappeared = new();
    private readonly ListView<string> tags = new();
    private LedgerEvent* nextEvent;
    private uint eventsLeft;
    private ConnectionStatus toldStatus;
    private bool hasToldEnding;

    public event Action<ConnectionStatus>? StatusChanged;

    /// <summary>The client has ended. Unless this has a handler, <see cref="Poll"/> throws the reason.</summary>
    public event Action<ConnectionEndedException>? Ended;

    /// <summary>An entity has come into the room or into sight. Make its model here.</summary>
    public event Action<Entity>? Appeared;

    /// <summary>An entity has left the room, or is out of sight. Remove its model here.</summary>
    public event Action<Entity>? Disappeared;

    public event Action<HitEvent>? Damaged;

    public event Action<HitEvent>? Healed;

    public event Action<EffectAppliedEvent>? EffectApplied;

    public event Action<EffectRemovedEvent>? EffectRemoved;

    /// <summary>A cast began. An instant ability starts and finishes too.</summary>
    public event Action<CastEvent>? CastStarted;

    public event Action<CastEvent>? CastFinished;

    public event Action<CastPushedEvent>? CastPushed;

    public event Action<CastStoppedEvent>? CastStopped;

    public event Action<LifeEvent>? Died;

    public event Action<LifeEvent>? Revived;

    public event Action<Entity>? Spawned;

    public event Action<Entity>? Despawned;

    public event Action<CueEvent>? Cue;

    public event Action<Standing>? StandingChanged;

    /// <summary>The server ran the command with this number. A queued act is run when it starts.</summary>
    public event Action<long>? Accepted;

    public event Action<RefusedEvent>? Refused;

    public event Action<TakenBackEvent>? TakenBack;

    private void RaiseEvents()
    {
        while (handle != 0 && appeared.TryDequeue(out var entity)) Appeared?.Invoke(entity);
        while (eventsLeft > 0)
        {
            eventsLeft--;
            Raise(*nextEvent++, Room!);
        }
        while (handle != 0 && disappeared.TryDequeue(out var entity)) Disappeared?.Invoke(entity);
        if (handle == 0 || toldStatus == Status) return;
        toldStatus = Status;
        StatusChanged?.Invoke(Status);
    }

    private void RaiseEnding()
    {
        if (Ending == null || handle == 0) return;
        if (Ended == null && !hasToldEnding) throw Ending;
        if (hasToldEnding) return;
        hasToldEnding = true;
        Ended?.Invoke(Ending);
    }

    /// <summary>It takes a copy, since a handler may close the client and so free the event.</summary>
    private void Raise(LedgerEvent it, Room room)
    {
        if (NoteSteering(it, room) || it.origin == LedgerOrigin.Confirmed) return;
        var (catalog, command) = (room.Catalog, (long)it.number);
        var (who, other, aim) = (room.Optional(it.entity), room.Optional(it.other), room.AimOf(it.aim));
        var (ability, effect) = (catalog.Abilities.Optional(it.ability), catalog.Effects.Optional(it.effect));
        switch (it.kind)
        {
            case Kind.Damage or Kind.Heal:
                tags.Items.Clear();
                foreach (var tag in Interop.Span(it.tags, it.tag_count)) tags.Items.Add(catalog.Tags.At(tag).Name);
                (it.kind == Kind.Heal ? Healed : Damaged)?.Invoke(
                    new(who!, other, ability ?? effect, it.raw, it.amount, it.absorbed, it.landed, tags, it.triggered, it.hidden));
                break;
            case Kind.Applied: EffectApplied?.Invoke(new(who!, effect!, other, (int)it.stacks, it.again)); break;
            case Kind.Removed: EffectRemoved?.Invoke(new(who!, effect!, (Removal)it.code, other)); break;
            case Kind.Started or Kind.Finished:
                (it.kind == Kind.Started ? CastStarted : CastFinished)?.Invoke(
                    new(who!, ability!, aim, it.origin == LedgerOrigin.Predicted ? command : null));
                break;
            case Kind.Pushed: CastPushed?.Invoke(new(who!, ability!, it.amount)); break;
            case Kind.Stopped: CastStopped?.Invoke(new(who!, ability!, (StopReason)it.code, Interop.Text(it.text)!, other)); break;
            case Kind.Died: Died?.Invoke(new(who!, other, ability ?? effect)); break;
            case Kind.Revived: Revived?.Invoke(new(who!, other, null)); break;
            case Kind.Made: Spawned?.Invoke(who!); break;
            case Kind.Despawned: Despawned?.Invoke(who!); break;
            case Kind.Cue: Cue?.Invoke(new(catalog.Cues.At((int)it.code), who, aim.Point)); break;
            case Kind.Standing: StandingChanged?.Invoke((Standing)it.code); break;
            case Kind.Done: Accepted?.Invoke(command); break;
            case Kind.Refused: Refused?.Invoke(new(command, (Refusal)it.code, Interop.Text(it.text)!)); break;
            case Kind.TakenBack: TakenBack?.Invoke(new(command, ability!)); break;
        }
    }

    /// <summary>Returns whether the event is only an answer to <see cref="Steer"/>.</summary>
    private bool NoteSteering(in LedgerEvent it, Room room)
    {
        if (it.kind is Kind.Done or Kind.Refused or Kind.Forgotten && steeringCommands.TryPeek(out var oldest) && oldest == it.number)
        {
            steeringCommands.Dequeue();
            isSteeringLost |= it.kind != Kind.Done;
            return true;
        }
        // A walk ends with its connection, its fight, its walker's life, and an effect such as a fear.
        var mayHaveEnded = it.kind is Kind.Snapshot or Kind.Standing
            || (it.kind is Kind.Revived or Kind.Made or Kind.Removed && it.entity == room.Me?.Id);
        isSteeringLost |= mayHaveEnded && (steering.X != 0 || steering.Y != 0);
        return false;
    }
}
