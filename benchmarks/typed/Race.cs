using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.InteropServices;

long before = GC.GetTotalMemory(true);
var clock = Stopwatch.StartNew();
Load();
Console.WriteLine(clock.Elapsed.TotalNanoseconds);
Console.WriteLine(GC.GetTotalMemory(true) - before);

double[] cells = MemoryMarshal.Cast<byte, double>(File.ReadAllBytes("rows").AsSpan()).ToArray();
var rows = new double[cells.Length / Model.NumFeatures][];
for (int i = 0; i < rows.Length; i++) rows[i] = cells.AsSpan(i * Model.NumFeatures, Model.NumFeatures).ToArray();
long[][] best = [new long[rows.Length / 100], new long[rows.Length / 100]];
foreach (long[] times in best) Array.Fill(times, long.MaxValue);
double sink = ML.Model.Score(rows[0]);
for (clock.Restart(); clock.Elapsed.TotalSeconds < int.Parse(args[0]);)
{
    for (int who = 0; who < 2; who++)
    {
        for (int i = 0; i < best[who].Length; i++)
        {
            best[who][i] = Math.Min(best[who][i], Time(who == 0, rows.AsSpan(100 * i, 100), ref sink));
        }
    }
}
foreach (long[] times in best)
{
    double total = 0;
    foreach (long took in times) total += took;
    Console.WriteLine(total * 1e9 / Stopwatch.Frequency);
}
foreach (double[] row in rows) Console.WriteLine(Model.Predict(row)[0]);

static void Load() => Model.Predict(new double[Model.NumFeatures]);

static long Time(bool isOurs, Span<double[]> rows, ref double sink)
{
    Span<double> result = new double[1];
    long start = Stopwatch.GetTimestamp();
    foreach (double[] row in rows)
    {
        if (isOurs) Model.Predict(row, result);
        else result[0] = ML.Model.Score(row);
        sink += result[0];
    }
    return Stopwatch.GetTimestamp() - start;
}
