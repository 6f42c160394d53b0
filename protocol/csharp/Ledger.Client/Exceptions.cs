namespace Ledger.Client;

/// <summary>A failure of the client. Its message says what to do.</summary>
public class LedgerException : Exception
{
    internal LedgerException(string message, Exception? cause = null) : base(message, cause) { }
}

/// <summary>The client has ended for good. To play on, connect again.</summary>
public sealed class ConnectionEndedException : LedgerException
{
    internal ConnectionEndedException(LedgerStatus status, CloseCode code, string? reason)
        : base($"The client has ended: {reason}. {Advice(status, code)}")
    {
        Code = status == LedgerStatus.Closed ? code : null;
    }

    /// <summary>The server's reason, if it gave one.</summary>
    public CloseCode? Code { get; }

    private static string Advice(LedgerStatus status, CloseCode code) => (status, code) switch
    {
        (LedgerStatus.Unreachable, _) => "Check ConnectOptions.Server, and that the server's UDP port is open.",
        (LedgerStatus.Untrusted, _) =>
            "Pass the cert.pem from the server's data folder, and dial a name that the certificate bears.",
        (LedgerStatus.Closed, CloseCode.Unauthorized) =>
            "Ask your backend for a fresh token for this player and room, and pass it as ConnectOptions.Token.",
        (LedgerStatus.Closed, CloseCode.RoomFull or CloseCode.NoSuchSeat) => "Ask for another seat, role or room.",
        (LedgerStatus.Closed, CloseCode.CannotResume or CloseCode.Restarted or CloseCode.Displaced) =>
            "Connect again without a ticket, to take a new seat.",
        (LedgerStatus.Closed, CloseCode.Version) => "Use a client from the server's release.",
        _ => "Dispose of it, and connect again if the player wants to.",
    };
}
