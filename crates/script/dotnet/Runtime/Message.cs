// The fields of a message to or from Rowmill. They have no tags, and are read in the order written.

using System;
using System.Buffers.Binary;
using System.Text;

namespace Rowmill.Runtime;

/// <summary>A message that is being written.</summary>
internal sealed class Message
{
    byte[] buffer = new byte[256];
    int length;

    public ArraySegment<byte> Written => new(buffer, 0, length);

    /// <summary>Empties it, and keeps its memory.</summary>
    public Message Clear()
    {
        length = 0;
        return this;
    }

    /// <summary>Room for some bytes, which must be filled before the next field is added.</summary>
    public Span<byte> Raw(int count)
    {
        if (count > buffer.Length - length)
        {
            if (count > Array.MaxLength - length)
                throw new InvalidOperationException("a value of more than 2 GB cannot leave a script");
            Array.Resize(ref buffer, (int)Math.Min(Array.MaxLength, Math.Max(2L * buffer.Length, length + count)));
        }
        length += count;
        return buffer.AsSpan(length - count, count);
    }

    public Message Bool(bool value)
    {
        Raw(1)[0] = value ? (byte)1 : (byte)0;
        return this;
    }

    public Message Int(long value)
    {
        BinaryPrimitives.WriteInt64LittleEndian(Raw(8), value);
        return this;
    }

    public Message Bytes(ReadOnlySpan<byte> value)
    {
        value.CopyTo(Int(value.Length).Raw(value.Length));
        return this;
    }

    public Message Text(string? value)
    {
        int count = Encoding.UTF8.GetByteCount(value ?? "");
        Encoding.UTF8.GetBytes(value, Int(count).Raw(count));
        return this;
    }

    public Message Value(object? value) => Column(Runtime.Column.Of(typeof(object), new[] { value }));

    public Message Column(Column column)
    {
        column.Write(this);
        return this;
    }

    public Message Rows(Recordset rows)
    {
        Int(rows.Columns.Length);
        for (int at = 0; at < rows.Columns.Length; at++)
            Text(rows.Names[at]).Column(rows.Columns[at]);
        return this;
    }
}

/// <summary>A message that has arrived.</summary>
internal sealed class Reader
{
    byte[] buffer = [];
    int length, position;

    /// <summary>Forgets its message, and gives room for the next.</summary>
    public Span<byte> Refill(int count)
    {
        if (count > buffer.Length)
            buffer = GC.AllocateUninitializedArray<byte>(count);
        (length, position) = (count, 0);
        return buffer.AsSpan(0, count);
    }

    public ReadOnlySpan<byte> Raw(int count)
    {
        position += count;
        return buffer.AsSpan(0, length).Slice(position - count, count);
    }

    public bool Bool() => Raw(1)[0] != 0;

    public long Int() => BinaryPrimitives.ReadInt64LittleEndian(Raw(8));

    public ReadOnlySpan<byte> Bytes() => Raw((int)Int());

    public string Text() => Encoding.UTF8.GetString(Bytes());

    public object? Value() => Column()[0];

    public Column Column() => Runtime.Column.Read(this);

    public Recordset Rows()
    {
        var names = new string[Int()];
        var columns = new Column[names.Length];
        for (int at = 0; at < names.Length; at++)
            (names[at], columns[at]) = (Text(), Column());
        return new Recordset(names, columns);
    }
}
