// A whole game in a terminal. docs/clients/csharp.md says how to run it.

using Ledger.Client;
using Ogre;

if (args.Length < 2)
{
    Console.Error.WriteLine("usage: Ogre HOST:PORT CERTIFICATE_FILE [--auto]");
    return 2;
}
var isAutomatic = args.Contains("--auto");
var screen = new Screen(showsMap: !isAutomatic);
try
{
    using var client = LedgerClient.Connect(
        new ConnectOptions { Server = args[0], CertificateFile = args[1], Room = $"cave-{Guid.NewGuid()}", Player = "Ada" });
    var hasWon = false;
    client.CastStarted += cast => screen.Say($"{cast.Caster} starts {cast.Ability.DisplayName}.");
    client.TakenBack += act => screen.Say($"{act.Ability.DisplayName} fizzles.");
    client.Damaged += hit => screen.Say($"{hit.Source} hits {hit.Target} for {hit.Amount:0}.");
    client.Refused += refusal => screen.Say($"No: {refusal.Message}.");
    client.StandingChanged += standing =>
    {
        hasWon = standing == Standing.Won;
        screen.Say(hasWon ? "The ogre falls. You win!" : standing == Standing.Running ? "Fight!" : "Get ready.");
    };

    var controls = new Controls(client);
    while (!hasWon && (isAutomatic ? controls.PlayAlone() : controls.ReadKeys()))
    {
        client.Poll();
        if (client.IsLive) screen.Draw(client.Room);
        Thread.Sleep(16);
    }
    return 0;
}
catch (LedgerException error)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}
