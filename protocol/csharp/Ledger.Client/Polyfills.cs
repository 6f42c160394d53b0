// The compiler needs these types, which netstandard2.1 lacks.

#if NETSTANDARD
namespace System.Runtime.CompilerServices
{
    internal static class IsExternalInit;
}

namespace System.Diagnostics.CodeAnalysis
{
    [AttributeUsage(AttributeTargets.Property)]
    internal sealed class MemberNotNullWhenAttribute(bool returnValue, string member) : Attribute
    {
        public bool ReturnValue => returnValue;

        public string Member => member;
    }
}
#endif
