// One column of a buffer: what it is, the cells that the flow gave, and those that the script wrote.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Microsoft.SqlServer.Dts.Pipeline;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
using Rowmill.Runtime;

namespace Rowmill.Pipeline;

/// <summary>The data types that are read and written alike.</summary>
internal enum Family { Boolean, Integer, UInt64, Float, Decimal, Moment, Time, Offset, Guid, Bytes, String, Blob }

internal sealed class Slot
{
    public readonly BufferColumn Info;
    public readonly Family Family;
    /// <summary>The bounds of an exact number, without its point.</summary>
    public readonly Int128 Least, Most;
    readonly long leastWord, mostWord;
    public readonly int Scale;
    /// <summary>The ticks in the last digit of a time.</summary>
    public readonly long Resolution;
    /// <summary>Whether it comes from the input, whether the script may write it, and whether anything downstream reads it.</summary>
    public readonly bool IsInput, IsWritable, IsWanted;
    public readonly int Width;
    public readonly Cells Given, Written;
    /// <summary>Whether the cells of this buffer have crossed, and whether the script has written any.</summary>
    public bool IsLoaded, IsDirty;
    /// <summary>The buffer's length while every row is known to have its value in <see cref="Given"/>, and otherwise 0.</summary>
    public int Untouched;
    /// <summary>The last BLOB of this buffer that was read from a file.</summary>
    public (int Row, byte[] Value) Fetched;

    public Slot(Reader plan)
    {
        Info = new BufferColumn(plan);
        (Least, Most) = (MemoryMarshal.Read<Int128>(plan.Raw(16)), MemoryMarshal.Read<Int128>(plan.Raw(16)));
        (leastWord, mostWord, Scale) = (long.CreateSaturating(Least), long.CreateSaturating(Most), Info.Scale);
        (Resolution, Width) = (plan.Int(), (int)plan.Int());
        (IsInput, IsWritable, IsWanted) = (plan.Bool(), plan.Bool(), plan.Bool());
        Family = FamilyOf(Info.DataType);
        bool hasHeap = Family is Family.Bytes or Family.String or Family.Blob;
        (Given, Written) = (new Cells(Width, hasHeap), new Cells(Width, hasHeap));
    }

    static Family FamilyOf(DataType type) => type switch
    {
        DataType.DT_BOOL => Family.Boolean,
        DataType.DT_UI8 => Family.UInt64,
        DataType.DT_R4 or DataType.DT_R8 => Family.Float,
        DataType.DT_CY or DataType.DT_DECIMAL or DataType.DT_NUMERIC => Family.Decimal,
        DataType.DT_DATE or DataType.DT_DBDATE or DataType.DT_DBTIMESTAMP or DataType.DT_DBTIMESTAMP2 or DataType.DT_FILETIME => Family.Moment,
        DataType.DT_DBTIME or DataType.DT_DBTIME2 => Family.Time,
        DataType.DT_DBTIMESTAMPOFFSET => Family.Offset,
        DataType.DT_GUID => Family.Guid,
        DataType.DT_BYTES => Family.Bytes,
        DataType.DT_STR or DataType.DT_WSTR => Family.String,
        DataType.DT_TEXT or DataType.DT_NTEXT or DataType.DT_IMAGE => Family.Blob,
        _ => Family.Integer,
    };

    /// <summary>Whether an exact number, without its point, is within the bounds.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Holds(long digits) => digits >= leastWord && digits <= mostWord;

    /// <summary>Moves what was written to some rows to a message, if anything was and it has a reader.</summary>
    public void Send(Message message, int first, int rows)
    {
        message.Bool(IsDirty && IsWanted);
        if (IsDirty && IsWanted) Written.Send(message, first, rows);
        else if (IsDirty) Written.Forget(first, rows);
        (IsDirty, Untouched) = (false, 0);
    }

    public void Refuse<T>(T value, string units = "") =>
        throw new DoesNotFitBufferException(FormattableString.Invariant($"{Info.Name} is {Info.TypeName}, and was given {value}{units}."));
}
