// Converts between .NET's decimal and a column's exact numbers, which are integers without their point.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using Rowmill.Runtime;

namespace Rowmill.Pipeline;

internal static class Decimals
{
    static readonly UInt128[] Powers = [.. Enumerable.Range(0, 39).Select(zeros => UInt128.Parse("1" + new string('0', zeros)))];

    static ReadOnlySpan<ulong> SmallPowers => [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];

    /// <summary>A decimal in memory, which .NET keeps the same as OLE's DECIMAL.</summary>
    readonly record struct Parts(int Flags, uint High, ulong Low);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Of(Int128 digits, int scale)
    {
        long small = (long)digits, sign = small >> 63;
        if ((long)(digits >> 64) != sign || scale > 28) return Column.ToDecimal(digits, scale);
        return Unsafe.BitCast<Parts, decimal>(new Parts((scale << 16) | ((int)sign << 31), 0, (ulong)((small ^ sign) - sign)));
    }

    /// <summary>A value at a column's scale. Nearly all need only 64 bits for that.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Int128 Fit(decimal value, Slot slot, bool rounds)
    {
        var (flags, high, digits) = Unsafe.BitCast<decimal, Parts>(value);
        int shift = slot.Scale - (byte)(flags >> 16);
        if (high == 0 && digits <= long.MaxValue && (shift == 0 || TryShift(ref digits, shift, rounds)))
        {
            long sign = flags >> 31, scaled = ((long)digits ^ sign) - sign;
            if (slot.Holds(scaled)) return scaled;
        }
        return FitWide(value, slot, rounds);
    }

    /// <summary>Moves the point of a number of 63 bits, unless the result may have more.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static bool TryShift(ref ulong digits, int shift, bool rounds)
    {
        int places = Math.Abs(shift);
        if (places >= SmallPowers.Length) return false;
        ulong power = SmallPowers[places];
        if (shift > 0) return Math.BigMul(digits, power, out digits) == 0 && digits <= long.MaxValue;
        digits = (digits + (rounds ? power >> 1 : 0)) / power;
        return true;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Int128 FitWide(decimal value, Slot slot, bool rounds)
    {
        var (flags, high, low) = Unsafe.BitCast<decimal, Parts>(value);
        var digits = new UInt128(high, low);
        int shift = slot.Scale - value.Scale;
        // Nine more digits cannot take 96 bits past 127.
        if (shift > 9 && digits > (UInt128)Int128.MaxValue / Powers[shift]) slot.Refuse(value);
        if (shift > 0) digits *= Powers[shift];
        else if (shift < 0) digits = (digits + (rounds ? Powers[-shift] >> 1 : 0)) / Powers[-shift];
        Int128 scaled = flags < 0 ? -(Int128)digits : (Int128)digits;
        if (scaled < slot.Least || scaled > slot.Most) slot.Refuse(value);
        return scaled;
    }
}
