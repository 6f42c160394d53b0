namespace Ledger.Client;

/// <summary>Damage or healing. The amounts are 0 if it is hidden, and a secret cause is null.</summary>
/// <param name="Raw">Before modifiers.</param>
/// <param name="Amount">After modifiers.</param>
/// <param name="Absorbed">The part that shields took.</param>
/// <param name="Landed">How far the pool moved.</param>
/// <param name="Tags">The list is reused, so copy it if you keep it.</param>
/// <param name="IsTriggered">A rule dealt it, in answer to another event.</param>
public readonly record struct HitEvent(
    Entity Target, Entity? Source, Named? Cause, double Raw, double Amount, double Absorbed, double Landed,
    ListView<string> Tags, bool IsTriggered, bool IsHidden);

/// <summary>An effect was applied.</summary>
/// <param name="WasHeld">Its holder had it already.</param>
public readonly record struct EffectAppliedEvent(Entity Holder, Named Effect, Entity? Source, int Stacks, bool WasHeld);

public readonly record struct EffectRemovedEvent(Entity Holder, Named Effect, Removal Reason, Entity? By);

/// <summary>A cast started or finished. Each is raised once, whether it was predicted or not.</summary>
/// <param name="PredictedCommand">
/// The player's command, if the server has yet to answer it. <see cref="LedgerClient.TakenBack"/> may then follow.
/// </param>
public readonly record struct CastEvent(Entity Caster, Ability Ability, Aim Aim, long? PredictedCommand);

public readonly record struct CastPushedEvent(Entity Caster, Ability Ability, double Seconds);

/// <summary>A cast ended without finishing.</summary>
/// <param name="Message">Words for a player.</param>
public readonly record struct CastStoppedEvent(Entity Caster, Ability Ability, StopReason Reason, string Message, Entity? By);

/// <summary>An entity died or was revived.</summary>
public readonly record struct LifeEvent(Entity Entity, Entity? By, Named? Cause);

/// <summary>The rules asked clients to show something, such as a warning.</summary>
public readonly record struct CueEvent(Named Cue, Entity? Entity, Point? At);

/// <summary>A command did nothing.</summary>
/// <param name="Message">Words for a player, which are the designer's for an unmet requirement.</param>
public readonly record struct RefusedEvent(long Command, Refusal Reason, string Message);

/// <summary>A cast that was predicted did not start. The room is already as if it never had.</summary>
public readonly record struct TakenBackEvent(long Command, Ability Ability);
