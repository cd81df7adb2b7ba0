using System;
using System.Globalization;
using System.Text.Json;
using System.Threading.Tasks;

var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
(culture.NumberFormat.NumberDecimalSeparator, culture.NumberFormat.NumberGroupSeparator) = (",", ".");
CultureInfo.DefaultThreadCurrentCulture = culture;

foreach (string request in System.IO.File.ReadAllLines("requests"))
{
    try
    {
        double[] x = Terms.Encode(JsonSerializer.Deserialize<Terms.Input>(request));
        Console.WriteLine(FormattableString.Invariant($"{x[0]} {x[1]} {x[2]}"));
    }
    catch (FormatException error)
    {
        Console.WriteLine(error.Message);
    }
}

string[] lines = Console.In.ReadToEnd().Trim().Split('\n');
foreach (var task in Array.ConvertAll(lines, line => Task.Run(() => Answer(line))))
{
    Console.WriteLine(task.Result);
}
try
{
    Model.Predict(new double[4]);
}
catch (ArgumentException error) when (error.Message == "a row has 3 values, not 4")
{
    Console.WriteLine("refused");
}

static string Answer(string line)
{
    string[] cells = line.Split(',');
    double[] x = Model.Encode(new Model.Input
    {
        LoanAmount = cells[0] == "-" ? null : Model.Encode(Model.FeatureLoanAmount, cells[0]),
        Class = cells[1] == "-" ? null : Model.Encode(Model.FeatureClass, cells[1]),
        Town = cells[2] == "-" ? null : cells[2],
    });
    return FormattableString.Invariant($"{Model.Classes[Model.Classify(x)]} {Model.Predict(x)[1]}");
}
