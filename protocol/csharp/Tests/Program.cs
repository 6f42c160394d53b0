// Runs each public method of Cases against a real server. usage: Tests LEDGER CATALOG

using System.Reflection;
using Tests;

using var server = new Server(args[0], args[1]);
var cases = typeof(Cases).GetMethods(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly);
var failed = 0;
foreach (var test in cases)
{
    try
    {
        test.Invoke(new Cases(server), null);
        Console.WriteLine($"ok   {test.Name}");
    }
    catch (TargetInvocationException error)
    {
        failed++;
        Console.WriteLine($"FAIL {test.Name}: {error.InnerException}");
    }
}
Console.WriteLine($"{cases.Length - failed} passed, {failed} failed");
return failed == 0 && cases.Length > 0 ? 0 : 1;
