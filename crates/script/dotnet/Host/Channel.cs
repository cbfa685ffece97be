// A connection to Rowmill and the thread that serves it. Rowmill calls an entry, and until that has returned the
// script may call Rowmill. A frame is its length, its kind, and a message.

using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.IO;
using System.Net.Sockets;
using System.Runtime;
using System.Threading;
using Microsoft.SqlServer.Dts.Runtime;
using Rowmill.Runtime;

namespace Rowmill.Host;

internal sealed class Channel
{
    enum Kind : byte { Call, Reply, Failure }

    const int StackSize = 16 << 20;
    /// <summary>The bytes that a socket should hold, so that a buffer's rows cross without the two sides taking turns.</summary>
    const int SocketBytes = 1 << 20;

    /// <summary>Only the thread that takes Rowmill's orders uses it.</summary>
    static readonly Dictionary<long, Channel> open = [];

    [ThreadStatic]
    static Channel? served;

    readonly NetworkStream stream;
    readonly CancellationTokenSource abort = new();
    /// <summary>Held for a whole call, and by the serving thread while no entry runs and Rowmill does not listen.</summary>
    readonly object turn = new();
    readonly Thread thread;

    Channel(NetworkStream stream) => (this.stream, thread) = (stream, new Thread(Serve, StackSize) { IsBackground = true });

    /// <summary>The channel whose entry this thread runs.</summary>
    public static Channel Served => served ?? throw new InvalidOperationException("this thread serves no channel");

    public static NetworkStream Connect(string path)
    {
        var socket = new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified);
        try
        {
            if (!OperatingSystem.IsWindows())
                socket.SendBufferSize = SocketBytes;
        }
        catch (SocketException)
        {
            // A system that allows less is only slower.
        }
        socket.Connect(new UnixDomainSocketEndPoint(path));
        return new NetworkStream(socket, ownsSocket: true);
    }

    public static void Open(long number, string path)
    {
        (open[number] = new Channel(Connect(path))).thread.Start();
    }

    /// <summary>Aborts the thread of a channel, and closes the channel once that has stopped, which it may never do.</summary>
    public static void Abort(long number)
    {
        if (open.Remove(number, out var channel))
            foreach (var work in new ThreadStart[] { channel.abort.Cancel, channel.Rouse })
                new Thread(work) { IsBackground = true }.Start();
    }

    /// <summary>An abort takes effect only once the thread has stopped waiting.</summary>
    void Rouse()
    {
        while (!thread.Join(millisecondsTimeout: 20))
            thread.Interrupt();
        stream.Dispose();
    }

    void Serve()
    {
        served = this;
        try
        {
            // It is obsolete because an abort can leave shared state broken. The other way is to end every script.
#pragma warning disable SYSLIB0046
            ControlledExecution.Run(ServeEntries, abort.Token);
#pragma warning restore SYSLIB0046
        }
        catch (Exception ended) when (ended is IOException or OperationCanceledException or ThreadInterruptedException)
        {
            // Rowmill has hung up, or has ordered the abort.
        }
    }

    void ServeEntries()
    {
        Monitor.Enter(turn);
        while (true)
        {
            var (request, reply, kind) = (Receive(out _), new Message(), Kind.Reply);
            Monitor.Exit(turn);
            try
            {
                Entries.Run(request.Text(), request, reply);
            }
            catch (Exception exception) when (exception is not ThreadAbortException)
            {
                (reply, kind) = (Failures.Describe(exception), Kind.Failure);
            }
            Monitor.Enter(turn);
            Send(kind, new Message(), reply);
        }
    }

    /// <summary>Calls Rowmill for a script, from any thread.</summary>
    public Reader Call(Execution caller, string name, Message request, Reader? spent)
    {
        // A thread that outlives its script must not speak for the next one on this channel.
        caller.CheckRunning();
        lock (turn)
        {
            caller.CheckRunning();
            Send(Kind.Call, new Message().Text(name), request);
            var reply = Receive(out var kind, spent);
            return kind == Kind.Reply ? reply : throw new DtsRuntimeException(reply.Text(), reply.Text(), reply.Int());
        }
    }

    /// <summary>Does some work that calls Rowmill, unless another thread's call keeps the channel for too long.</summary>
    public void IfFree(Action work)
    {
        if (!Monitor.TryEnter(turn, millisecondsTimeout: 100))
            return;
        try
        {
            work();
        }
        finally
        {
            Monitor.Exit(turn);
        }
    }

    void Send(Kind kind, Message head, Message body)
    {
        var frame = new Message().Int((long)head.Written.Count + body.Written.Count);
        frame.Raw(1)[0] = (byte)kind;
        try
        {
            // A blocking socket sends all of it.
            stream.Socket.Send([frame.Written, head.Written, body.Written]);
        }
        catch (SocketException broken)
        {
            throw new IOException(broken.Message, broken);
        }
    }

    Reader Receive(out Kind kind, Reader? spent = null)
    {
        Span<byte> head = stackalloc byte[9];
        stream.ReadExactly(head);
        kind = (Kind)head[8];
        var reader = spent ?? new Reader();
        stream.ReadExactly(reader.Refill((int)BinaryPrimitives.ReadInt64LittleEndian(head)));
        return reader;
    }
}
