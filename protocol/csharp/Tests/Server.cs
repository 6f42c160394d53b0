using System.Diagnostics;
using System.Text.RegularExpressions;
using Ledger.Client;

namespace Tests;

/// <summary>A real server on loopback, which needs tokens.</summary>
internal sealed class Server : IDisposable
{
    private readonly string program, catalog;
    private readonly string folder = Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), $"ledger-{Guid.NewGuid()}")).FullName;
    private Process process;

    public Server(string program, string catalog)
    {
        (this.program, this.catalog) = (program, catalog);
        Run(program, "token keys").WaitForExit();
        process = Serve();
    }

    public string Address { get; private set; } = "127.0.0.1:0";

    /// <summary>Options for a player of a new room, with a token.</summary>
    public ConnectOptions Options(string player = "Zoë")
    {
        var room = Guid.NewGuid().ToString();
        using var mint = Run(program, $"token mint --player {player} --room {room}");
        var (token, certificate) = (mint.StandardOutput.ReadToEnd().Trim(), Path.Combine(folder, "data", "cert.pem"));
        return new() { Server = Address, CertificateFile = certificate, Room = room, Player = player, Token = token };
    }

    public void KillAndStartAgain()
    {
        Kill();
        process = Serve();
    }

    /// <summary>Kills it, and starts it at another port.</summary>
    public void Move()
    {
        Address = "127.0.0.1:0";
        KillAndStartAgain();
    }

    public void Dispose()
    {
        Kill();
        Directory.Delete(folder, recursive: true);
    }

    private void Kill()
    {
        Run("sh", $"-c \"kill -9 {process.Id}\"").WaitForExit();
        process.WaitForExit();
    }

    private Process Serve()
    {
        var flags = $"--listen {Address} --data data --token-key token-key.pub --content \"{catalog}\" --no-overload-control";
        var server = Run(program, $"serve {flags}");
        var ready = server.StandardOutput.ReadLine() ?? throw new InvalidOperationException("The server did not start.");
        Address = Regex.Match(ready, @"listen=(\S+)").Groups[1].Value;
        return server;
    }

    private Process Run(string command, string arguments) => Process.Start(
        new ProcessStartInfo(command, arguments) { WorkingDirectory = folder, RedirectStandardOutput = true, UseShellExecute = false })!;
}
