// DT_TEXT, DT_NTEXT and DT_IMAGE values, which a script sees as bytes: in the column's code page, in UTF-16, or as they are.
using System;
using Rowmill.Pipeline;
using Rowmill.Runtime;

namespace Microsoft.SqlServer.Dts.Pipeline;

/// <summary>A BLOB column of a buffer's current row.</summary>
public sealed class BlobColumn
{
    readonly PipelineBuffer buffer;
    readonly int index;

    internal BlobColumn(PipelineBuffer buffer, int index) => (this.buffer, this.index) = (buffer, index);

    public BufferColumn ColumnInfo => buffer.GetColumnInfo(index);
    public bool IsNull => buffer.IsNull(index);
    public uint Length => buffer.GetBlobLength(index);

    public byte[] GetBlobData(int offset, int count) => buffer.GetBlobData(index, offset, count);
    public void AddBlobData(byte[] data) => buffer.AddBlobData(index, data);
    public void AddBlobData(byte[] data, int count) => buffer.AddBlobData(index, data, count);
    public void ResetBlobData() => buffer.ResetBlobData(index);
    public void SetNull() => buffer.SetNull(index);
}

public sealed partial class PipelineBuffer
{
    public uint GetBlobLength(int columnIndex) => IsNull(columnIndex) ? 0 : (uint)Blob(columnIndex).Length;

    public byte[] GetBlobData(int columnIndex, int offset, int count)
    {
        ReadOnlySpan<byte> rest = Blob(columnIndex)[offset..];
        return rest[..Math.Min(count, rest.Length)].ToArray();
    }

    public void AddBlobData(int columnIndex, byte[] data) => AddBlobData(columnIndex, data, data.Length);

    public void AddBlobData(int columnIndex, byte[] data, int count)
    {
        Slot slot = Typed(columnIndex, Family.Blob);
        bool extendsInput = Current(slot) == slot.Given && !IsNull(columnIndex);
        ReadOnlySpan<byte> start = extendsInput ? Blob(columnIndex) : [], added = data.AsSpan(0, count);
        Cells cells = Writable(slot);
        cells.Append(row, start);
        cells.Append(row, added);
        bytes += (long)start.Length + count;
    }

    public void ResetBlobData(int columnIndex) => Emptied(Typed(columnIndex, Family.Blob), 0, " bytes").Append(row, []);

    /// <summary>A value that the engine keeps in a file crosses by itself, and takes the place of the last such one.</summary>
    ReadOnlySpan<byte> Blob(int index)
    {
        Slot slot = Typed(index, Family.Blob);
        if (Current(slot).States[row] != CellState.InFile) return Value(index, Family.Blob).BytesOf(row);
        if (slot.Fetched.Row != row)
            slot.Fetched = (row, execution.Call("rows.blob", new Message().Int(index).Int(row)).Bytes().ToArray());
        return slot.Fetched.Value;
    }
}
