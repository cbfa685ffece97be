using System.Data.Odbc;
using System.Data.OleDb;
using System.Data.SqlClient;

const string Odd = "x'); DROP TABLE Item; -- @id ? Å";

ConnectionManager Db => Dts.Connections["db"];
SqlConnection Acquire() => (SqlConnection)Db.AcquireConnection(Dts.Transaction);
static int Run(SqlConnection db, string sql) => new SqlCommand(sql, db).ExecuteNonQuery();
static object One(SqlConnection db, string sql) => new SqlCommand(sql, db).ExecuteScalar();
static string Typed(object value) => value switch
{
    null => "none",
    DBNull => "NULL",
    byte[] bytes => Convert.ToHexString(bytes),
    DateTime time => time.ToString("yyyy-MM-dd HH:mm:ss.FFF"),
    _ => $"{value.GetType().Name} {Convert.ToString(value, CultureInfo.InvariantCulture)}",
};
static void Say(params object[] values) => Console.WriteLine(string.Join("|", values));
static void Show(DataTable table)
{
    Say(table.Columns.Cast<DataColumn>().Select(own => (object)$"{own.ColumnName} {own.DataType.Name}").ToArray());
    foreach (DataRow row in table.Rows)
        Say(row.ItemArray);
}
static void Try(Action action)
{
    try { action(); Say("no error"); }
    catch (SqlException error) { Say("SqlException", error.Number); }
    catch (Exception error) { Say(error.GetType().Name); }
}

public void Commands()
{
    var db = Acquire();
    Run(db, "CREATE TABLE dbo.Item (Id int PRIMARY KEY, Name nvarchar(50), Price decimal(9,2), Sold datetime, Live bit, Tag uniqueidentifier, Data varbinary(8))");
    var insert = new SqlCommand("INSERT Item VALUES (@id, @name, @price, @sold, @live, @tag, @data)", db);
    object[] values = [1, Odd, 12.5m, new DateTime(2027, 1, 2, 3, 4, 5, 120), true, new Guid("01020304-0506-0708-090a-0b0c0d0e0f10"), new byte[] { 0, 255 }];
    foreach (var (name, value) in "@ID @name price @sold @live @tag @data".Split(' ').Zip(values))
        insert.Parameters.AddWithValue(name, value);
    Say(insert.ExecuteNonQuery());
    foreach (SqlParameter parameter in insert.Parameters)
        parameter.Value = DBNull.Value;
    insert.Parameters["@data"].SqlDbType = SqlDbType.VarBinary;
    insert.Parameters["@id"].Value = 2;
    insert.ExecuteNonQuery();
    Try(() => insert.ExecuteNonQuery());
    insert.Parameters["@name"].Value = null;
    Try(() => insert.ExecuteNonQuery());
    Try(() => Run(db, "SELECT * FROM Nowhere"));
    using (var reader = new SqlCommand("SELECT * FROM Item ORDER BY Id; SELECT Id FROM Item WHERE Id < 0; SELECT TOP 1 Id + 1 AS Next FROM Item ORDER BY Id", db).ExecuteReader())
    {
        while (reader.Read())
            Say(Enumerable.Range(0, reader.FieldCount).Select(at => (object)Typed(reader[at])).ToArray());
        Say(reader.NextResult(), reader.HasRows, reader.Read(), reader.NextResult(), reader.Read(), Typed(reader["next"]), reader.NextResult());
    }
    foreach (string sql in new[] { "COUNT(*)", "SUM(Price)", "MAX(Sold)", "ISNULL(MAX(Id), 0)", "MIN(Id) WHERE Id > 5", "Id WHERE Id > 5" })
        Say(Typed(One(db, "SELECT " + (sql.Contains("WHERE") ? sql.Replace("WHERE", "FROM Item WHERE") : sql + " FROM Item"))));
    var typed = new SqlCommand("UPDATE Item SET Name = @name WHERE Id = @id", db);
    typed.Parameters.Add("@name", SqlDbType.VarChar, 3).Value = "abcdef";
    typed.Parameters.Add(new SqlParameter { ParameterName = "@id", SqlDbType = SqlDbType.Int, Value = "2" });
    Say(typed.ExecuteNonQuery(), One(db, "SELECT Name FROM Item WHERE Id = 2"), Run(db, "UPDATE Item SET Live = 0"));
    typed.Parameters[1].Value = "two";
    Try(() => typed.ExecuteNonQuery());
    db.InfoMessage += (_, said) => Say(said.Message);
    Run(db, "PRINT 'printed'");
    Run(db, "CREATE TABLE #Kept (Id int IDENTITY(7, 1), N int)");
    Say(Typed(One(db, "INSERT #Kept (N) VALUES (1); SELECT CAST(SCOPE_IDENTITY() AS int)")));
    var call = new SqlCommand("dbo.Twice", db) { CommandType = CommandType.StoredProcedure };
    var twice = call.Parameters.Add(new SqlParameter("@twice", SqlDbType.Int) { Direction = ParameterDirection.Output });
    call.Parameters.AddWithValue("@n", 21);
    call.Parameters.AddWithValue("@status", null);
    var status = call.Parameters.Add(new SqlParameter { ParameterName = "@result", Direction = ParameterDirection.ReturnValue });
    call.ExecuteNonQuery();
    Say(Typed(twice.Value), Typed(status.Value));
    Db.ReleaseConnection(db);
    Say(db.State);
    Try(() => Run(db, "SELECT 1"));
    db.Open();
    Try(() => Run(db, "SELECT * FROM #Kept"));
}

public void Transactions()
{
    var db = Acquire();
    Run(db, "CREATE TABLE Kept (N int)");
    void Insert(int n, Action<SqlTransaction> end)
    {
        using var transaction = db.BeginTransaction();
        new SqlCommand($"INSERT Kept VALUES ({n})", db, transaction).ExecuteNonQuery();
        end(transaction);
    }
    Insert(1, own => own.Commit());
    Insert(2, own => own.Rollback());
    Insert(4, _ => { });
    Insert(8, own => { Try(() => Run(db, "INSERT Item (Id) VALUES (1)")); own.Commit(); Try(own.Commit); });
    Say(One(db, "SELECT SUM(N) FROM Kept"));
    using (new System.Transactions.TransactionScope())
        Try(() => Acquire());
    db.BeginTransaction();
    Run(db, "INSERT Kept VALUES (16)");
}

public void Tables()
{
    using var db = new SqlConnection(Db.ConnectionString);
    var (adapter, set) = (new SqlDataAdapter("SELECT N FROM Kept ORDER BY N; SELECT Id, Price FROM Item WHERE Id = 2", db), new DataSet());
    adapter.Fill(set);
    Show(set.Tables[0]);
    Say(set.Tables[1].Columns[1].DataType.Name, db.State);
    adapter.InsertCommand = new SqlCommand("INSERT Kept VALUES (@n)", db);
    adapter.InsertCommand.Parameters.Add("@n", SqlDbType.Int, 0, "N");
    set.Tables[0].Rows.Add(32);
    Say(adapter.Update(set.Tables[0]));
    using var ole = new OleDbConnection("Provider=SQLOLEDB;" + Db.ConnectionString);
    ole.Open();
    var query = new OleDbCommand("SELECT N FROM Kept WHERE N > ? AND N < ?", ole) { Parameters = { new OleDbParameter("b", 8), new OleDbParameter("a", 99) } };
    var loaded = new DataTable();
    loaded.Load(query.ExecuteReader());
    Show(loaded);
    using var odbc = new OdbcConnection(Db.ConnectionString);
    odbc.Open();
    Say(new OdbcCommand("SELECT COUNT(*) FROM Kept", odbc).ExecuteScalar(), ole.GetOleDbSchemaTable(OleDbSchemaGuid.Tables, null).Rows.Count);
}

public void Bulk()
{
    var db = Acquire();
    Run(db, "CREATE TABLE Loaded (Id int IDENTITY, N int UNIQUE, Half decimal(9,1)); CREATE TABLE Copied (N bigint)");
    var rows = new DataTable { Columns = { "Number", { "Half", typeof(decimal) } } };
    for (int n = 1; n <= 20000; n++)
        rows.Rows.Add(n.ToString(), n / 2m);
    using var copy = new SqlBulkCopy(db) { DestinationTableName = "[dbo].[Loaded]", NotifyAfter = 15000, ColumnMappings = { { "Half", "half" }, { "number", "N" } } };
    copy.SqlRowsCopied += (_, progress) => Say(progress.RowsCopied);
    copy.WriteToServer(rows);
    rows.Clear();
    rows.Rows.Add("0");
    rows.Rows.Add("1");
    Try(() => copy.WriteToServer(rows));
    rows.Rows[1][0] = "one";
    Try(() => copy.WriteToServer(rows));
    Say(One(db, "SELECT COUNT(*) FROM Loaded"), Typed(One(db, "SELECT SUM(Half) FROM Loaded")));
    using (var reader = new SqlCommand("SELECT N FROM Loaded ORDER BY N", db).ExecuteReader())
    {
        // Another command, while most of the reader's rows are still to come.
        Say(reader.Read(), reader.GetInt32(0), Run(db, "DELETE Loaded WHERE N = 2"));
        using var second = new SqlBulkCopy(Db.ConnectionString) { DestinationTableName = "Copied" };
        second.WriteToServer(reader);
    }
    Say(Typed(One(db, "SELECT SUM(N) FROM Copied")));
    Run(db, "CREATE TABLE Mixed (A varchar(30), B varchar(30), C varchar(9), D decimal(9,2), E date)");
    var mixed = new DataTable { Columns = { { "A", typeof(double) }, { "B", typeof(DateTime) }, { "C", typeof(bool) }, { "D", typeof(double) }, "E" } };
    mixed.Rows.Add(0.1 + 0.2, new DateTime(2027, 1, 2, 15, 4, 0), true, 1.239, "January 2, 2027");
    new SqlBulkCopy(db) { DestinationTableName = "Mixed" }.WriteToServer(mixed);
    foreach (IDataRecord row in new SqlCommand("SELECT * FROM Mixed", db).ExecuteReader())
        Say(row[0], row[1], row[2], row[3], Typed(row[4]));
}

public void Recordsets()
{
    var table = new DataTable();
    Say(new OleDbDataAdapter().Fill(table, Dts.Variables["found"].Value));
    Show(table);
    Try(() => new OleDbDataAdapter().Fill(table, new object()));
    for (var rows = (ADODB.Recordset)Dts.Variables["found"].Value; !rows.EOF; rows.MoveNext())
        Say(rows.Fields["n"].Value);
}

public void Insert()
{
    var db = Acquire();
    using var transaction = db.BeginTransaction();
    Run(db, "INSERT Kept VALUES (64)");
    transaction.Commit();
    Say(One(Acquire(), "SELECT SUM(N) FROM Kept"));
}

public void Fail() => Run(Acquire(), "RAISERROR('given up', 16, 1)");

public void Managers()
{
    Say(Dts.Connections.Select(own => (object)$"{own.Name} {own.CreationName}").ToArray());
    Say(Db.ConnectionString.Contains("s3"), Db.Properties["InitialCatalog"].GetValue(Db), Acquire().Database, new SqlConnectionStringBuilder(Db.ConnectionString).UserID);
    Say(Path.GetFileName((string)Dts.Connections["report"].AcquireConnection(null)), Dts.Connections.Contains("other"));
    Try(() => _ = Dts.Connections["other"]);
    Dts.Connections["report"].ConnectionString = "moved.csv";
}

public void Neighbour() => new SqlConnection(Db.ConnectionString.Replace("=dw", "=other")).Open();

public void Leak()
{
    var command = new SqlCommand("SELECT CAST(@secret AS int)", Acquire());
    command.Parameters.AddWithValue("@secret", Dts.Variables["key"].GetSensitiveValue());
    try { command.ExecuteScalar(); }
    catch (SqlException error) { File.WriteAllText("error.txt", error.ToString()); throw; }
}

public void Workbook()
{
    using var book = new OleDbConnection("Provider=Microsoft.ACE.OLEDB.12.0;Data Source=C:\\in\\book.xlsx;Extended Properties=\"Excel 12.0;HDR=YES\"");
    book.Open();
    foreach (DataRow sheet in book.GetOleDbSchemaTable(OleDbSchemaGuid.Tables, null).Select("TABLE_NAME LIKE '%$'"))
    {
        var table = new DataTable();
        new OleDbDataAdapter($"SELECT * FROM [{sheet["TABLE_NAME"]}]", book).Fill(table);
        Say(sheet["TABLE_NAME"]);
        Show(table);
    }
    foreach (string rest in new[] { "AS Many FROM [Sales$]", "FROM [Sales$] WHERE n > 0", "FROM [Sales$] WHERE n > 1" })
        Say(Typed(new OleDbCommand("select count(*) " + rest, book).ExecuteScalar()));
    Try(() => new OleDbCommand("SELECT COUNT(*) + 1 FROM [Sales$]", book).ExecuteReader());
    Try(() => new OleDbCommand("SELECT * FROM [Gone$]", book).ExecuteReader());
}

public void Servers()
{
    var ftp = new FtpClientConnection(Dts.Connections["partner"].AcquireConnection(null));
    ftp.Connect();
    ftp.CreateRemoteDirectory("box");
    ftp.CreateRemoteDirectory("brief");
    ftp.DeleteRemoteDirectory("brief");
    ftp.GetListing(out var folders, out var files);
    Say(folders.Single(), files == null, ftp.ServerUserName);
    ftp.SetWorkingDirectory("box");
    Try(() => ftp.SetWorkingDirectory("box"));
    Say(ftp.GetWorkingDirectory());
    ftp.SendFiles(["a.txt", "b.txt"], "", false, false);
    ftp.DeleteFiles(["b.txt"]);
    ftp.GetListing(out folders, out files);
    ftp.ReceiveFiles(files, "in", false, false);
    ftp.Close();
    var web = new HttpClientConnection(Dts.Connections["web"].AcquireConnection(null));
    web.DownloadFile("in/page.txt", false);
    Say(Encoding.ASCII.GetString(web.DownloadData()));
    Try(() => web.DownloadFile("in/page.txt", false));
    web.ServerURL += "/cut";
    Try(() => web.DownloadFile("in/page.txt", true));
    web.ServerURL += "/huge";
    try { web.DownloadData(); }
    catch (DtsRuntimeException error) { Say(error.Message.Contains("larger than 1024 MB")); }
}

public void Native()
{
    var db = Acquire();
    Run(db, "create table plain (n int primary key, name varchar(50))");
    using var transaction = db.BeginTransaction();
    var insert = new SqlCommand("insert into plain values (@n, @name)", db) { Parameters = { new SqlParameter("@n", 1), new SqlParameter("@name", Odd) } };
    insert.ExecuteNonQuery();
    try { insert.ExecuteNonQuery(); }
    catch (SqlException) { Say("refused"); }
    (insert.Parameters[0].Value, insert.Parameters[1].Value) = (2, DBNull.Value);
    insert.ExecuteNonQuery();
    transaction.Commit();
    using var reader = new SqlCommand("select count(*), max(name) from plain; select n * 1.5 from plain where n = 1", db).ExecuteReader();
    Say(reader.Read(), reader.GetInt32(0), reader.GetString(1) == Odd, reader.NextResult(), reader.Read(), reader.GetDouble(0));
}

public void Mapped()
{
    using var db = new SqlConnection(File.ReadAllText("string.txt"));
    db.Open();
    Say(One(db, "SELECT COUNT(*) FROM plain"));
}

public void Undo()
{
    var db = Acquire();
    using (db.BeginTransaction())
        Run(db, "INSERT Kept VALUES (128)");
}

/// <summary>Random rows go in as parameters and in bulk, and must come back as they were.</summary>
public void RoundTrip()
{
    var (db, random, sent) = (Acquire(), new Random(8), new DataTable());
    const string Letters = "a'\"\\%?@;-\t\r\n é中";
    Func<object>[] makers =
    [
        () => random.NextInt64(long.MinValue, long.MaxValue),
        () => new string(random.GetItems<char>(Letters, random.Next(9))),
        () => new decimal(random.Next(), random.Next(99), 0, random.Next(2) == 0, (byte)random.Next(5)) % 99999999m,
        () => Math.ScaleB(random.NextDouble() - 0.5, random.Next(-99, 99)),
        () => new DateTime(random.NextInt64(DateTime.MaxValue.Ticks / 10_000_000) * 10_000_000),
        () => TimeSpan.FromMilliseconds(random.Next(86_400_000)),
        () => (byte)random.Next(256),
    ];
    Run(db, "CREATE TABLE Trip (Id int, A bigint, B nvarchar(9), C decimal(14,4), D float, E datetime2(0), F time(3), G tinyint)");
    SqlDbType[] types = [SqlDbType.Int, SqlDbType.BigInt, SqlDbType.NVarChar, SqlDbType.Decimal, SqlDbType.Float, SqlDbType.DateTime2, SqlDbType.Time, SqlDbType.TinyInt];
    var adapter = new SqlDataAdapter("SELECT * FROM Trip ORDER BY Id", db) { InsertCommand = new("INSERT Trip VALUES (@Id, @A, @B, @C, @D, @E, @F, @G)", db) };
    adapter.Fill(sent);
    foreach (DataColumn column in sent.Columns)
        adapter.InsertCommand.Parameters.Add("@" + column, types[column.Ordinal], 0, column.ColumnName);
    for (int id = 0; id < 64; id++)
        sent.Rows.Add([id, .. makers.Select(make => random.Next(6) == 0 ? DBNull.Value : make())]);
    adapter.Update(sent);
    new SqlBulkCopy(db) { DestinationTableName = "Trip" }.WriteToServer(sent);
    var back = new DataTable();
    Say(adapter.Fill(back));
    foreach (DataRow row in back.Rows)
        foreach (var (got, wanted) in row.ItemArray.Zip(sent.Rows[(int)row[0]].ItemArray).Where(pair => !pair.First.Equals(pair.Second)))
            Say(Typed(got), Typed(wanted));
}
