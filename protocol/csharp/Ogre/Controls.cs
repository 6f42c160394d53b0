using Ledger.Client;

namespace Ogre;

/// <summary>Turns keys into commands. Each method returns whether to play on.</summary>
internal sealed class Controls(LedgerClient client)
{
    private (int X, int Y) direction;

    private Entity? Foe => client.Room is { Focus.Count: > 0 } room ? room.Focus[0] : null;

    /// <summary>A terminal does not say when a key is let go, so a walk goes on until the next key.</summary>
    public bool ReadKeys()
    {
        while (Console.KeyAvailable)
        {
            var key = Console.ReadKey(intercept: true).KeyChar;
            if (key == 'q') return false;
            Press(key);
        }
        client.Steer(direction.X, direction.Y);
        return true;
    }

    public bool PlayAlone()
    {
        if (client.Obstacle("Bolt", Foe) == null) Press('1');
        return true;
    }

    private void Press(char key)
    {
        direction = key switch { 'w' => (0, 1), 'a' => (-1, 0), 's' => (0, -1), 'd' => (1, 0), '2' => direction, _ => (0, 0) };
        client.Steer(direction.X, direction.Y);
        if (key == '1') client.Act("Bolt", Foe);
        if (key == '2') client.Act("Roll");
        if (key == '3') client.Act("Mend");
        if (key == '4') client.Act("Frenzy");
    }
}
